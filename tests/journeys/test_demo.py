import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import httpx2
import openai
import pytest

from routing.ledger.record import skim
from tests.support.accessibility import findings_by_page
from tests.support.install import Install, eventually, free_port, program

TABS = ("/budgets/", "/gateways/", "/changes/")


@pytest.fixture
def demo(tmp_path):
    """Started where the environment points at a real install, none of which may be used."""
    closed = f"127.0.0.1:{free_port()}"
    (tmp_path / "temporary").mkdir()
    install = Install(
        tmp_path / "real",
        TMPDIR=str(tmp_path / "temporary"),
        REDIS_URL=f"redis://{closed}",
        POINTSMAN_URL=f"https://{closed}",
        HTTP_PROXY=f"http://{closed}",
    )
    install.log = tmp_path / "demo.log"
    with install.log.open("w") as log:
        command = [*install.command, "demo", "--port", "0"]
        install.process = subprocess.Popen(
            command, env=install.env, cwd=tmp_path, stdout=log, stderr=log, start_new_session=True
        )
    yield install
    install.kill()


def test_a_newcomer_gets_a_month_of_history_and_leaves_no_trace(demo, tmp_path, page):
    eventually(lambda: "Ctrl-C" in demo.log.read_text() or demo.process.poll() is not None, 180)
    said = demo.log.read_text()
    link, url = re.search(r"((http://127\.0\.0\.1:\d+)/demo/\S+)", said).groups()

    with httpx2.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=30) as http:
        for path, status in (("/sign-in/", 200), ("/demo/wrong/", 404), ("/nowhere/", 404)):
            shown = http.get(path)
            assert shown.status_code == status and "Simulated." in shown.text and "Sign out" not in shown.text
        navigation = re.search("<nav.*?</nav>", http.get(link).text, re.DOTALL)[0]
        pages = {path: http.get(path) for path in [*re.findall('<a href="(.*?)"', navigation), *TABS]}
    for path, shown in pages.items():
        assert shown.status_code == 200 and "Simulated." in shown.text, path
        assert 'class="empty"' not in shown.text, path
    assert "Nearly spent" in pages["/budgets/"].text
    assert "retire" in pages["/models/"].text.lower()

    page.goto(link)
    found = findings_by_page(page)
    assert (
        found.keys() >= set(pages) - set(TABS) and {path: each for path, each in found.items() if each} == {}
    )

    [database] = (tmp_path / "temporary").glob("*/pointsman.sqlite3")
    with closing(sqlite3.connect(database)) as ledger:
        records = [skim(row[0]) for row in ledger.execute("SELECT record_json FROM ledger_entry ORDER BY id")]
    assert records[-1].at - records[0].at > 28 * 86_400
    assert list(dict.fromkeys(record.decision.mode for record in records)) == ["off", "shadow", "on"]
    assert sum(record.shadow_saving or 0 for record in records) > 0
    routed = [record for record in records if record.reason == "cheapest_proven"]
    assert len({record.decision.task_class for record in routed}) == 5
    assert sum(record.saving for record in routed) > sum(record.cost for record in routed)
    assert any(record.hit for record in routed)
    assert any(record.escalations for record in routed)
    assert any(record.status == "ok" and record.attempts[0].failure for record in routed if record.attempts)
    assert any(record.request.classified for record in routed)
    assert {"blocked", "no_task_class", "nothing_proven"} <= {record.reason for record in records}

    curl = re.search(r"^curl .*?\}'$", said, re.DOTALL | re.MULTILINE)[0].replace("curl", program("curl"), 1)
    reply = subprocess.check_output(["sh", "-c", curl], env=os.environ | {"no_proxy": "127.0.0.1"}, text=True)
    assert '"model": "toy-small"' in reply
    with openai.OpenAI(base_url=f"{url}/v1", api_key=re.search(r"pm_\w+", said)[0]) as sdk:
        messages = [{"role": "user", "content": "Hello"}]
        chunks = sdk.chat.completions.create(model="toy-tiny", messages=messages, stream=True, max_tokens=12)
        assert "toy-tiny, a simulated" in "".join(each.choices[0].delta.content or "" for each in chunks)

    os.killpg(demo.process.pid, signal.SIGINT)
    demo.process.wait(45)
    assert demo.log.read_text().strip() == said.strip()
    assert not demo.home.exists()
    assert list((tmp_path / "temporary").iterdir()) == []
