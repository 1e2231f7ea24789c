"""`pointsman-client` against the real server."""

import asyncio
import re
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

from pointsman_client import AsyncClient, Client, Question, Usage

from console.gateway import choose
from tests.support.install import eventually

ROOT = Path(__file__).parents[2]
MOVED = {"task_class": "extraction", "model": "big", "context_tokens": 1000}
PATIENT = {"timeout": 30}


def booked(gateway, decision_id):
    def ready():
        record = gateway.api(f"/routing/decisions/{decision_id}", gateway.admin).json()
        return record.get("status") == "ok" and record

    return eventually(ready)


def test_it_chooses_and_reports(gateway):
    with Client(gateway.url, gateway.caller, **PATIENT) as router:
        decision = router.choose(**MOVED, needs={"vision"}, providers=("local",), agent=None)
        assert (decision.provider, decision.model_id, decision.fallbacks) == (
            "local",
            "mid",
            (("local", "big"),),
        )
        assert router.report(decision, passed=True, usage=Usage(1000, 100))
        assert booked(gateway, decision.id)["saving_usd"] == 0.0096
        assert router.choose(**MOVED | {"task_class": "coding"}) is None
        assert router.ask(model="nobody").refused
        assert not router.report("0" * 24, passed=True)


def test_the_async_client_takes_many_at_once(gateway):
    async def agent():
        async with AsyncClient(f"{gateway.url}/v1/", gateway.caller, **PATIENT) as router:
            decisions = await asyncio.gather(*(router.choose(**MOVED) for _ in range(30)))
            assert await router.report(decisions[0], usage=Usage(1000, 100), model="mid")
            return decisions

    decisions = asyncio.run(agent())
    assert ({each.chosen for each in decisions}, len({each.id for each in decisions})) == ({"small"}, 30)
    assert booked(gateway, decisions[0].id)["served_by"] == "mid"


def test_in_shadow_it_keeps_its_model_and_what_it_reports_meets_the_budget(gateway):
    key = gateway.run("key", "create", "watched", "--role", "caller").stdout.strip()
    gateway.apply(
        'policies = [{name = "watched", when = {key = "watched"}, max_mode = "shadow"}]\n'
        'budgets = [{key = "watched", daily_usd = 0.01}]'
    )
    router = Client(gateway.url, key, **PATIENT)
    answer = eventually(lambda: (found := router.ask(**MOVED)) and found.mode == "shadow" and found)
    assert (answer.decision, router.choose(**MOVED)) == (None, None)
    assert router.report(answer, usage=Usage(1000, 100))
    assert booked(gateway, answer.id)["shadow_saving_usd"] == 0.0108
    eventually(lambda: "$0.012 is spent" in gateway.chat(key, "big", max_tokens=1000).text)


def test_a_wrong_key_or_question_is_logged_and_not_raised(gateway, caplog):
    assert Client(gateway.url, "pm_wrong", **PATIENT).choose(**MOVED) is None
    assert Client(gateway.url, gateway.caller, **PATIENT).choose(needs=["wings"]) is None
    assert "HTTP 401" in caplog.text and "`needs` may hold only" in caplog.text
    assert "pm_wrong" not in caplog.text


def test_it_knows_every_field_of_the_route():
    assert {*Question.__annotations__, "brief", "cache"} == set(choose.Question.__struct_fields__)


def test_its_wheel_runs_the_manuals_example_in_an_empty_environment(gateway, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT / "client", check=True, capture_output=True)
    [wheel], python = tmp_path.glob("*.whl"), tmp_path / "env/bin/python"
    assert "pointsman_client/py.typed" in zipfile.ZipFile(wheel).namelist()
    venv.create(tmp_path / "env", symlinks=True)
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel]
    subprocess.run(install, check=True, capture_output=True)
    example = re.search("```python\n(.*?)```", (ROOT / "docs/choose.md").read_text(), re.DOTALL)[1]
    program = example.replace("http://127.0.0.1:8000", gateway.url)
    program = program.replace('"pm_YOUR_KEY"', f'"{gateway.caller}", timeout=30')
    result = subprocess.run([python, "-I", "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("small\n", "")
