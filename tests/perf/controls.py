"""What policies and budgets cost the gateway, on one core. See docs/performance.md."""

import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.perf.contenders import POLICIES, controls, load, mock, pointsman

ROUNDS, SECONDS = 5, 6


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
            stack.enter_context(pointsman(folder / f"home-{n}", mock_url, tables)).start()
            for n, tables in enumerate(cases.values())
        ]
        for _ in range(ROUNDS + 1):  # the first only warms up
            for name, install in zip(cases, installs, strict=True):
                rates[name].append(load(folder, install, "plain", 1_000, 32, SECONDS).rate)
    medians = {name: statistics.median(each[1:]) for name, each in rates.items()}
    print("| Policies, with a key's and the workspace's budgets | Requests/s | Kept |\n|---|---|---|")
    for name, rate in medians.items():
        print(f"| {name} | {rate:,.0f} | {rate / medians['None']:.0%} |")


if __name__ == "__main__":
    main()
