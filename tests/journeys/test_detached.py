import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import tomli_w

from tests.support.install import Install, eventually, free_port
from tests.support.provider import HANG, Reply
from tests.support.rows import model, provider

WITHOUT_DJANGO = "import sys; sys.modules['django'] = None; from console.cli import main; main()"


class Detached(Install):
    def start(self, console):
        self.log = self.home.parent / "detached.log"
        with self.log.open("w") as log:
            command = [*self.command, "gateway", "--console", console, "--port", "0"]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.home.parent, stdout=log, stderr=log, start_new_session=True
            )
        self.url = eventually(lambda: re.search(r"The gateway is at (\S+)/v1,", self.log.read_text()), 60)[1]
        self.http = httpx2.Client(base_url=self.url, timeout=30, trust_env=False)


@pytest.fixture
def detached(tmp_path):
    detached = Detached(tmp_path / "elsewhere", (sys.executable, "-c", WITHOUT_DJANGO))
    yield detached
    detached.kill()


def test_a_gateway_outlives_its_console_and_its_own_death(install, detached, upstream):
    upstream.api_key, upstream.scripts["slow"] = "only-there", Reply([HANG])
    tables = {"providers": [provider("local", upstream.url)], "models": [model("small"), model("slow")]}
    install.apply(tomli_w.dumps(tables | {"budgets": [{"daily_usd": 0.2}]}))
    given = shlex.split(install.run("gateway", "add", "eu").stdout)
    detached.env |= dict(line.split("=", 1) for line in given) | {"POINTSMAN_KEY_LOCAL": "only-there"}
    key, port = install.key("client_admin"), str(free_port())
    console = f"http://127.0.0.1:{port}"
    first = detached.run("gateway", "--console", console, "--port", "0", check=False)
    assert first.returncode == 1 and "could not be reached" in first.stderr

    def call(name="small"):
        messages = [{"role": "user", "content": "Hello"}]
        return detached.sdk(key).chat.completions.create(model=name, messages=messages, max_tokens=20)

    install.start("--port", port)
    detached.start(console)
    assert call().choices[0].message.content == "Hello from small"
    install.api("/routing/settings", key, "PATCH", json={"exclude_models": ["slow"]})
    eventually(lambda: detached.chat(key, "slow").status_code != 429)
    install.api("/routing/settings", key, "PATCH", json={"exclude_models": []})
    eventually(lambda: detached.chat(key, "slow").status_code == 429)

    install.kill()
    call()
    with ThreadPoolExecutor() as pool:
        pool.submit(call, "slow")
        eventually(lambda: "slow" in upstream.called)
        detached.kill()
    detached.start(console)
    call()

    def totals():
        return install.api("/routing", key).json()["totals"]

    install.start("--port", port)
    eventually(lambda: len(list(detached.home.glob("gateway/spool/*.jsonl"))) == 1)
    assert detached.stop() == 0 and not list(detached.home.glob("gateway/spool/*"))
    assert (totals()["decisions"] - totals()["refused"], totals()["failed"]) == (4, 1)
    spent = re.search(r"\$(\S+) is spent", install.chat(key, "small").text)[1]
    assert float(spent) == pytest.approx(totals()["cost_usd"], rel=0.02)
    assert "Traceback" not in detached.log.read_text()
