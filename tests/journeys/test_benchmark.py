import json
import os
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import psycopg

from tests.support.bench import number_in, pupil, sums
from tests.support.install import eventually


def sql(install, statement):
    url, file = install.env.get("DATABASE_URL"), install.home / "pointsman.sqlite3"
    with closing(psycopg.connect(url) if url else sqlite3.connect(file, timeout=30)) as database, database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else []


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


def test_the_style_of_a_tasks_python_gives_no_warning(install):
    check = {"kind": "code", "expected": r'assert f() == "\d"'}
    task = {"id": "a", "task_class": "coding", "instruction": "Write f.", "check": check}
    assert "Warning" not in install.run("tasks", "import", "-", stdin=json.dumps([task])).stderr
