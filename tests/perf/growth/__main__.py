"""Times what users call, small and ten times larger. See docs/performance.md."""

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.perf.backtest import cpu_seconds
from tests.perf.growth.measures import PARTS
from tests.support.install import Install
from tests.support.provider import ScriptedProvider


def cpu_of_tree(pid):
    try:
        children = " ".join(each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children"))
        return cpu_seconds(pid) + sum(map(cpu_of_tree, children.split()))
    except OSError:  # it has just ended, and its parent counts it
        return 0


def cpu_used_by(install):
    """By the commands that have ended, and by the server's processes."""
    times = os.times()
    served = cpu_of_tree(install.process.pid) if install.process else 0
    return times.children_user + times.children_system + served


def timed(part, scale, upstream, on_cpu):
    """A part yields a name, its size, what to do, and how often."""
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder) / "home", DJANGO_SETTINGS_MODULE="console.settings")
        clock = (lambda: cpu_used_by(install)) if on_cpu else time.perf_counter
        try:
            for name, size, act, times in part(install, upstream, scale):
                taken = []
                for _ in range(times):
                    began = clock()
                    act()
                    taken.append(clock() - began)
                yield name, size, 1000 * (statistics.mean if on_cpu else statistics.median)(taken)
        finally:
            install.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part to time; by default, all")
    parser.add_argument("--cpu", action="store_true", help="CPU time, to 10 ms, for a busy Linux machine")
    options, upstream = parser.parse_args(), ScriptedProvider()
    unit = "CPU ms" if options.cpu else "ms"
    print(f"| What | Small size | Small, {unit} | Ten times larger, {unit} | Ratio |\n|---|---|---|---|---|")
    for part in options.only or PARTS:
        rows = defaultdict(list)
        for scale in (1, 10):
            upstream.reset()
            for name, size, ms in timed(PARTS[part], scale, upstream, options.cpu):
                rows[name].append((size, ms))
        for name, ((size, small), (_, large)) in rows.items():
            ratio = f"{large / small:.1f}×" if small else ""
            print(f"| {name} | {size} | {small:,.0f} | {large:,.0f} | {ratio} |", flush=True)


main()
