"""Times backtests of 100,000 varied calls on a server, and the gateway meanwhile. See docs/backtest.md."""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import django
import msgspec
import tomli_w

from models_registry.prices import Usage
from routing.ledger.record import Attempt, Hit, Record, new_id
from routing.scoring import decide
from routing.scoring.request import Request, Signal, Turn
from tests.perf.timing import signed_in
from tests.support.forms import Fields
from tests.support.install import Install
from tests.support.provider import ScriptedProvider
from tests.support.rows import model, provider, score

CALLS = 100_000
PROVIDERS = ("north", "south", "east", "west")
KEYS = [f"model-{number}" for number in range(24)]
CLASSES = [f"class-{number}" for number in range(8)]
POLICIES = [
    {"name": "thrifty", "when": {"agent": "agent-1"}, "preferred_tier": "economy"},
    {"name": "not west", "when": {"key": "key-2"}, "deny_providers": ["west"]},
    {"name": "long calls", "when": {"min_input_tokens": 20_000}, "max_cost_usd": 0.5},
    {"name": "cache", "when": {"agent": "agent-3"}, "cache": True},
]
# Each is a page, and what is changed in its form.
DRAFTS = {
    "Nothing": ("/routing/", {}),
    "A new policy for one key": (
        "/policies/new/",
        {"name": "a", "when_key": "key-0", "deny_providers": "north"},
    ),
    "A higher bar": ("/routing/", {"default_bar": 0.88}),
    "The router off": ("/routing/", {"mode": "off"}),
    "A model disabled": ("/models/backtest/", {"disable": 1}),
}


def set_up(install, url, dice):
    models = [
        model(
            key, round(0.1 * 1.25**n, 3), round(0.4 * 1.25**n, 3), PROVIDERS[n % 4], quality_tier=1 + n // 5
        )
        for n, key in enumerate(KEYS)
    ]
    routing = {"mode": "on", "default_bar": 0.8, "classifier": {"model": KEYS[0]}}
    providers = [provider(name, url) for name in PROVIDERS]
    install.apply(
        tomli_w.dumps({"providers": providers, "models": models, "routing": routing, "policies": POLICIES})
    )
    scores = [
        score(key, round(min(dice.uniform(0.75, 0.92) + n / 200, 0.99), 2), task_class=task_class)
        for n, key in enumerate(KEYS)
        for task_class in CLASSES
    ]
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": scores}))


def call(known, at, dice):
    ids, tokens = list(known.models), int(dice.lognormvariate(7, 1.2)) + 10
    name, task_class = dice.choice(["auto", dice.choice(KEYS)]), dice.choice(CLASSES)
    hinted = dice.random()
    request = Request(
        model=name,
        needs=frozenset(need for need in ("streaming", "tools") if dice.random() < 0.3),
        input_tokens=tokens,
        output_tokens=dice.randrange(50, 2000),
        key=f"key-{dice.randrange(12)}",
        agent=f"agent-{dice.randrange(20)}",
        task_class=task_class if hinted < 0.75 else None,
        classified=task_class if hinted > 0.9 else None,
        bucket=dice.randrange(100),
        strategy="cost" if dice.random() < 0.1 else None,
        turns=(Turn(dice.choice(ids), at - dice.uniform(1, 400), tokens // 2, name),) * (dice.random() < 0.3),
        signals={each: Signal("up", 500, round(dice.random() / 20, 3)) for each in dice.sample(ids, 4)},
    )
    record = Record(new_id(at), at, 1, request, decide(known, request, at))
    if chosen := record.decision.chosen:
        usage, prices = Usage(tokens, dice.randrange(request.output_tokens)), known.models[chosen].prices
        record.served_by = chosen
        if record.decision.cacheable and dice.random() < 0.5:
            record.hit = Hit(record.id, usage)
        else:
            record.attempts = [Attempt(chosen, prices, "ok", prices.charge(usage), usage, latency_ms=900)]
    return record


def record_calls(install, count, dice):
    os.environ.update(POINTSMAN_HOME=str(install.home), DJANGO_SETTINGS_MODULE="console.settings")
    django.setup()
    from routing import snapshot
    from routing.ledger.load import load

    known, began = snapshot.build(), time.time() - 5 * count
    for first in range(0, count, 5000):
        records = [call(known, began + 5 * n, dice) for n in range(first, min(first + 5000, count))]
        load([(record, msgspec.json.encode(record)) for record in records])


def cpu_seconds(pid):
    """Of a process and the children that it has waited for."""
    times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")


def call_ms(install, key):
    began = time.perf_counter()
    install.chat(key, routing={"task_class": CLASSES[0]}).raise_for_status()
    taken = time.perf_counter() - began
    time.sleep(0.05)
    return taken * 1000


def latency(samples):
    return f"{statistics.median(samples):.1f} | {max(samples):.0f}"


def measure(install, key, path, changes):
    """From the press of the button to the result's page."""
    from console.backtests.models import Backtest

    http, worker = install.http, install.child("worker_process")
    form = Fields(http.get(path.removesuffix("backtest/")).text).values | changes | {"backtest": ""}
    cpu, began, samples = cpu_seconds(worker), time.perf_counter(), []
    page = http.post(path, data=form).headers["location"]
    while "<progress" in http.get(page, headers={"HX-Request": "true"}).text:
        samples += [call_ms(install, key) for _ in range(4)]
    http.get(page).raise_for_status()
    wall, report = time.perf_counter() - began, Backtest.objects.first().report
    counts = f"{report.calls:,} | {report.moved.calls:,}"
    return f"{counts} | {wall:.1f} | {cpu_seconds(worker) - cpu:.1f} | {latency(samples or [0])}"


def main(count):
    dice, upstream = random.Random(5), ScriptedProvider()
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder) / "home")
        try:
            set_up(install, upstream.url, dice)
            record_calls(install, count, dice)
            key = install.key("caller")
            signed_in(install)
            idle = [call_ms(install, key) for _ in range(100)][40:]
            print("| The draft | Calls | Moved | Wall s | CPU s | A call meanwhile: median ms | Slowest ms |")
            print("|---" * 7 + "|")
            print(f"| No backtest | | | | | {latency(idle)} |")
            for name, (path, changes) in DRAFTS.items():
                print(f"| {name} | {measure(install, key, path, changes)} |", flush=True)
        finally:
            install.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else CALLS)
