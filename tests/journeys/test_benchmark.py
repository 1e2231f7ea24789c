import json
import os
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest
import tomli_w
from playwright.sync_api import expect

from tests.support.bench import judge, number_in, pupil, sums
from tests.support.browser import become_first_admin, follow, press
from tests.support.install import eventually
from tests.support.rows import model, provider


@pytest.fixture
def bench(install, upstream):
    config = {
        "providers": [provider(base_url=upstream.url)],
        "models": [model("tiny", 0.1, 0.2), model("cheap", 1, 2), model("dear", 10, 20)],
        "routing": {"mode": "on", "default_bar": 0.8},
    }
    install.apply(tomli_w.dumps(config))
    upstream.scripts = {"tiny": pupil(30), "cheap": pupil(96), "dear": pupil(100)}
    return install


def sql(install, statement):
    with closing(sqlite3.connect(install.home / "pointsman.sqlite3", timeout=30)) as database, database:
        return database.execute(statement).fetchall()


def begin(install, *options):
    command = [*install.command, "benchmark", "run", "--cap", "1", "--json", *options]
    return subprocess.Popen(
        command,
        env=install.env,
        cwd=install.home.parent,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )


def test_the_command_runs_with_no_server_and_refuses_in_one_line(bench, upstream):
    imported = bench.run("tasks", "import", "-", stdin="\n".join(map(json.dumps, sums(200))))
    assert "200 new" in imported.stdout and "80% bar needs 28" in imported.stdout
    refused = bench.run("benchmark", "run", "--cap", "0.00001", check=False)
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1 and upstream.calls == []
    result = json.loads(bench.run("benchmark", "run", "--cap", "0.5", "--json").stdout)
    assert (result["status"], result["cap_usd"], result["calls"]) == ("completed", 0.5, len(upstream.calls))
    assert "cheap is proven" in bench.run("benchmark", "follow").stdout
    assert "cheap *" in bench.run("benchmark", "league").stdout
    assert len(json.loads(bench.run("tasks", "export").stdout)) == 200


def test_ctrl_c_cancels_and_keeps_what_was_measured(bench, upstream):
    upstream.scripts["cheap"] = pupil(seconds=0.1)
    bench.run("tasks", "import", "-", stdin=json.dumps(sums(2000)))
    command = begin(bench, "--plan", "full", "--models", "cheap")
    eventually(lambda: len(upstream.calls) > 10, 60)
    command.send_signal(signal.SIGINT)
    assert json.loads(command.communicate(timeout=60)[0])["status"] == "cancelled"
    [score] = json.loads(bench.run("evidence", "export").stdout)["scores"]
    assert (score["tasks"], command.returncode) == (len(upstream.calls), 130)


def test_a_killed_workers_run_resumes_and_repeats_no_recorded_attempt(bench, upstream):
    upstream.scripts["cheap"] = pupil(seconds=0.05)
    bench.run("tasks", "import", "-", stdin=json.dumps(sums(300)))
    bench.start()
    eventually(lambda: (bench.home / "worker.lock").exists(), 60)
    command = begin(bench, "--plan", "full", "--models", "cheap")
    eventually(lambda: len(upstream.calls) > 50, 60)
    command.kill()  # so that it cannot stand in for the worker
    os.kill(bench.child("worker"), signal.SIGKILL)
    recorded = sql(bench, "SELECT name FROM benchmark_attempt JOIN benchmark_task task ON task.id = task_id")
    sql(bench, "UPDATE benchmark_run SET lease_until = created_at")  # rather than wait for its end
    eventually(lambda: sql(bench, "SELECT status FROM benchmark_run") == [("completed",)], 60)

    asked = Counter(map(number_in, upstream.calls))
    assert 0 < len(recorded) < len(asked) == 300
    assert {asked[int(name)] for (name,) in recorded} == {1}
    [(booked, calls)] = sql(bench, "SELECT booked, calls FROM benchmark_run")
    assert sql(bench, "SELECT sum(cost), count(*) FROM benchmark_charge") == [(booked, calls)]
    assert calls >= asked.total() and booked >= asked.total() * 140 * 10**6


def test_an_operator_goes_from_a_sheet_to_a_routed_call(page, bench, upstream, tmp_path):
    upstream.scripts["dear"] = judge()
    rows = [f"{number};What is {number} + 1?;rubric;It is {number + 1}." for number in range(60)]
    (tmp_path / "sums.csv").write_text("\n".join(["ID;Instruction;Check;Expected", *rows]))
    become_first_admin(page, bench)

    follow(page, "Tasks")
    follow(page, "Import")
    page.get_by_label("File").set_input_files(tmp_path / "sums.csv")
    expect(page.locator("#preview")).to_contain_text("task_class")
    page.get_by_label("Task class").fill("sums")
    page.keyboard.press("Tab")
    expect(page.locator("#preview")).to_contain_text("60 new")
    press(page, "Import")

    follow(page, "Runs")
    follow(page, "Start a run")
    expect(page.locator("#estimate")).to_contain_text("dear (as judge)")
    page.get_by_label("Cap, in US dollars").fill("0.001")
    expect(page.locator("#estimate")).to_contain_text("too small")
    page.get_by_label("Cap, in US dollars").fill("2")
    page.get_by_label("Standard suite").check()
    expect(page.get_by_label("long_context")).to_be_checked()
    page.get_by_label("Your tasks").check()
    expect(page.get_by_label("sums")).to_be_checked()
    page.get_by_label("local/tiny", exact=True).uncheck()
    expect(page.locator("#estimate")).to_contain_text("local cheap, dear (as judge)")
    press(page, "Start the run")
    expect(page.get_by_text("cheap is proven to meet the 80% bar")).to_be_visible(timeout=60_000)

    follow(page, "Review")
    for reviewed in range(20):
        expect(page.get_by_text(f"{reviewed} of 20 reviewed")).to_be_visible()
        press(page, "Confirm: it passes")
    expect(page.get_by_text("20 of 20 reviewed, with 100% agreement")).to_be_visible()

    follow(page, "League tables")
    expect(page.locator("tr.selected")).to_contain_text("cheap")
    expect(page.locator(".chart .scatterlayer")).to_contain_text("cheap")
    key, question = bench.key("caller"), [{"role": "user", "content": "What is 1 + 1?"}]
    upstream.scripts["dear"] = pupil()
    hints = {"messages": question, "routing": {"task_class": "sums"}}
    eventually(lambda: bench.chat(key, "dear", **hints).headers.get("x-pointsman-model") == "cheap")
