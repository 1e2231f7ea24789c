"""What `choose` costs the server and the agent, beside a call through the gateway, with 24 models."""

import json
import os
import sys
import tempfile
from pathlib import Path

import tomli_w

from tests.perf.timing import median_ms
from tests.support.install import Install
from tests.support.provider import ScriptedProvider
from tests.support.rows import model, provider, score

TIMES = 2000
HINTS = {"task_class": "extraction"}


def cpu_ms(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def main(install):
    from pointsman_client import Client, Usage

    models = [model(f"m{n}", n + 1, 2 * n + 2) for n in range(24)]
    config = {"providers": [provider(base_url=ScriptedProvider().url)], "models": models}
    install.apply(tomli_w.dumps(config | {"routing": {"mode": "on", "default_bar": 0.8}}))
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": [score(m["key"]) for m in models]}))
    key = install.key("caller")
    router, decisions = Client(install.start().url, key, timeout=30), []
    question = HINTS | {"model": "m23", "context_tokens": 1000}
    acts = {
        "`choose`, by the client": lambda: decisions.append(router.choose(**question).id),
        "`choose` in full": lambda: install.api(
            "/routing/choose", key, "POST", json=question
        ).raise_for_status(),
        "A call through the gateway": lambda: install.chat(key, "m23", routing=HINTS).raise_for_status(),
        "An outcome with usage": lambda: (
            router.report(decisions.pop(), usage=Usage(1000, 100)) or sys.exit(1)
        ),
    }
    print("| | Median ms | Server's CPU ms |\n|---|---|---|")
    for name, act in acts.items():
        before, median = cpu_ms(install.process.pid), median_ms(act, TIMES)
        print(f"| {name} | {median:.2f} | {(cpu_ms(install.process.pid) - before) / TIMES:.2f} |")


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[2] / "client"))
    with tempfile.TemporaryDirectory() as folder:
        running = Install(Path(folder) / "home")
        try:
            main(running)
        finally:
            running.kill()
