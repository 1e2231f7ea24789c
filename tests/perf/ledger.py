"""Times pages and totals with many decisions, and with ten times as many. See docs/performance.md."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import tomli_w

from tests.perf.timing import signed_in
from tests.support.install import Install
from tests.support.rows import days_ago, model, provider, score

MODELS, DAYS, BATCH, TIMES = 24, 30, 5000, 40


def fill(size):
    """In a process that has the install's home."""
    import django

    django.setup()
    from routing import snapshot
    from tests.support import traffic

    known, rng, start = snapshot.build(), Random(size), time.time() - (DAYS - 1) * 86_400
    step = (DAYS - 1) * 86_400 / size
    for first in range(0, size, BATCH):
        traffic.store(
            [traffic.record(known, rng, start + n * step) for n in range(first, min(first + BATCH, size))]
        )


def filled(home, size):
    install = Install(home, DJANGO_SETTINGS_MODULE="console.settings")
    models = [model(f"m{n}", (n + 1) / 4, n + 1, f"p{n % 3}") for n in range(MODELS)]
    routing = {"mode": "on", "default_bar": 0.8, "time_zone": "Asia/Kolkata", "health_check_seconds": 0}
    policies = [{"name": "trial", "when": {"key": "app-3"}, "max_mode": "shadow"}]
    providers = [provider(f"p{n}") for n in range(3)]
    install.apply(
        tomli_w.dumps({"providers": providers, "models": models, "routing": routing, "policies": policies})
    )
    classes = ("extraction", "classification", "retrieval_qa", "coding", "summarising")
    scores = [
        score(f"m{n}", 0.95 if n > 2 * place else 0.6, age=DAYS, task_class=name)
        for place, name in enumerate(classes)
        for n in range(MODELS)
    ]
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": scores}))
    subprocess.run(
        [sys.executable, "-c", f"from tests.perf.ledger import fill; fill({size})"],
        env=install.env,
        check=True,
    )
    return install


def pages(install):
    middle = install.http.get(f"/api/v1/routing?limit=1&until={days_ago(DAYS // 2)}").json()["decisions"][0][
        "id"
    ]
    return {
        "Overview": "/",
        "Savings": "/savings/",
        "… by agent": "/savings/?by=agent",
        "Decisions": "/decisions/",
        "… half-way down": f"/decisions/?before={middle}",
        "… by class and status": "/decisions/?task_class=coding&status=aborted",
        "… by a very rare agent": "/decisions/?agent=rare",
        "… by a key and a class that never meet": "/decisions/?key=app-0&task_class=coding",
        "One decision": f"/decisions/{middle}/",
        "Routing": "/routing/",
        "Routing signals": "/routing/signals/",
        "Budgets": "/budgets/",
        "Models": "/models/",
        "League table": "/league/",
        "Policies": "/policies/",
        "Providers": "/providers/",
        "Backtests": "/routing/backtests/",
        "Playground": "/playground/",
        "Developer": "/developer/",
        "Runs": "/runs/",
        "Tasks": "/tasks/",
        "API keys": "/keys/",
        "Gateways": "/gateways/",
        "Users": "/users/",
        "Change log": "/changes/",
        "`GET /api/v1/routing`": "/api/v1/routing",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the installs, or to find them")
    options = parser.parse_args()
    sizes = (options.size // 10, options.size)
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        visits = []
        for size in sizes:
            home = folder / str(size)
            install = Install(home) if home.exists() else filled(home, size)
            stack.callback(install.kill)
            get, _ = signed_in(install)
            visits.append({name: get(path) for name, path in pages(install).items()})
        print(f"| p95 ms, by number of decisions | {sizes[0]:,} | {sizes[1]:,} | Ratio |\n|---|---|---|---|")
        for name in visits[0]:
            rounds = [[timed(each[name]) for each in visits] for _ in range(TIMES + 1)][1:]
            few, many = (statistics.quantiles(times, n=20)[-1] for times in zip(*rounds, strict=True))
            print(f"| {name} | {few:.0f} | {many:.0f} | {many / few:.2f}× |", flush=True)


def timed(visit):
    began = time.perf_counter()
    visit()
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    main()
