"""What policies and budgets cost the gateway, on one core. See docs/performance.md."""

import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.perf.gateway import load, mock, pointsman, request_of
from tests.support.install import bearer

POLICIES, ROUNDS, SECONDS = 50, 5, 6
LIMITS = {"daily_usd": 900_000, "monthly_usd": 900_000, "requests_per_minute": 1_000_000}
ACTIONS = [
    {"deny_providers": ["stream"]},
    {"max_cost_usd": 5},
    {"preferred_tier": "economy"},
    {"cache": False},
]


def controls(applying):
    policies = [
        {
            "name": f"policy {n}",
            "when": {"key": "client_admin", "agent": "bench" if n < applying else f"agent {n}"},
        }
        | ACTIONS[n % len(ACTIONS)]
        for n in range(POLICIES)
    ]
    return {"policies": policies, "budgets": [LIMITS, {"key": "client_admin"} | LIMITS]}


def main():
    cases = {
        "None": {},
        "50 policies, of which 5 apply": controls(5),
        "50 that all apply": controls(POLICIES),
    }
    rates = {name: [] for name in cases}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mock_url = stack.enter_context(mock(folder))
        installs = [
            stack.enter_context(pointsman(folder / f"home-{n}", mock_url, **tables))
            for n, tables in enumerate(cases.values())
        ]
        for _ in range(ROUNDS + 1):  # the first only warms up
            for name, install in zip(cases, installs, strict=True):
                headers = bearer(install.admin) | {
                    "X-Pointsman-Task-Class": "plain",
                    "X-Pointsman-Agent": "bench",
                }
                url = f"{install.url}/v1/chat/completions"
                rates[name].append(load(folder, url, headers, request_of(1000, False), 32, SECONDS)[1])
    medians = {name: statistics.median(each[1:]) for name, each in rates.items()}
    print("| Policies, with a key's and the workspace's budgets | Requests/s | Kept |\n|---|---|---|")
    for name, rate in medians.items():
        print(f"| {name} | {rate:,.0f} | {rate / medians['None']:.0%} |")


if __name__ == "__main__":
    main()
