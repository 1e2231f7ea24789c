"""Pointsman beside Portkey and LiteLLM, against the same instant mock. See docs/performance.md."""

import argparse
import asyncio
import os
import resource
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path

import aiohttp

from routing.ledger.reading import glance
from routing.scoring.tokens import text_tokens
from tests.perf.contenders import (
    GATEWAY_CORE,
    LITELLM_OFFLINE,
    SENTENCE,
    Result,
    Target,
    controls,
    litellm,
    load,
    mock,
    paced_mock,
    pointsman,
    portkey,
    request_of,
)
from tests.perf.timing import median_ms, signed_in
from tests.support import scoring
from tests.support.install import eventually

BUSY = 32  # connections
RATES = {
    "Requests/s, 1 KB": ("plain", 1_000),
    "Requests/s, 100 KB": ("plain", 100_000),
    "Streams/s, 50 chunks": ("stream", 1_000),
}
COMPARED = ("Measure", "Pointsman", "Portkey", "LiteLLM", "To Portkey", "To LiteLLM")
MEMORY_CALLS = 500_000
SLOW_STREAMS = (2_000, 5_000)


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


class Race:
    """The three gateways, which take turns."""

    def __init__(self, stack, folder, mock_url, options):
        self.folder, self.options, self.answered, self.longest_lag = folder, options, 0, 0
        self.ours = stack.enter_context(
            pointsman(Path(tempfile.mkdtemp(dir=folder)) / "home", mock_url, controls(5))
        )
        self.contenders = [
            self.ours.start(),
            stack.enter_context(portkey(options.portkey, mock_url)),
            stack.enter_context(litellm(options.litellm, folder, mock_url)),
        ]

    def turn(self, contender, *case, seconds):
        with nullcontext() if contender is self.ours else self.ours.stopped():
            result = load(self.folder, contender, *case, seconds)
        if contender is self.ours:
            self.answered, ended = self.answered + result.calls, time.monotonic()
            eventually(lambda: self.ours.totals()["decisions"] >= self.answered)
            self.longest_lag = max(self.longest_lag, time.monotonic() - ended)
        time.sleep(1)  # for the calls that were under way to end
        return result

    def medians(self, *case, also=(), brief=False):
        """Each contender's, without a first round that only warms up."""
        count, seconds = self.options.rounds, self.options.seconds
        if brief:  # the latency of a lone call drifts too much for a few long rounds
            count, seconds = 7 * count, max(seconds // 3, 1)
        rounds = [
            [self.turn(each, *case, seconds=seconds) for each in (*self.contenders, *also)]
            for _ in range(count + 1)
        ]
        return [
            Result(*map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds[1:], strict=True)
        ]


def compared(name, figures, digits):
    own, *peers = figures
    row(name, *(f"{each:,.{digits}f}" for each in figures), *(f"{own / each:.2f}×" for each in peers))


def speed(folder, mock_url, options):
    with ExitStack() as stack:
        race = Race(stack, folder, mock_url, options)
        header(*COMPARED)
        for name, case in RATES.items():
            compared(name, [each.rate for each in race.medians(*case, BUSY)], 0)
        the_mock = [lambda kind: Target(f"{mock_url}/{kind}", {})]
        *alone, direct = race.medians("plain", 1_000, 1, also=the_mock, brief=True)
        compared("Added p50 ms, 1 KB", [each.p50_ms - direct.p50_ms for each in alone], 2)
        compared("Added p99 ms, 1 KB", [each.p99_ms - direct.p99_ms for each in alone], 2)
        totals, lag = race.ours.totals(), race.longest_lag
        assert totals["routed"] == totals["decisions"]
        print(f"\nThe ledger holds {totals['decisions']:,} calls, and was at most {lag:.1f} s behind.")


def paced(folder, mock_url, options):
    with ExitStack() as stack:
        race = Race(stack, folder, stack.enter_context(paced_mock(folder)), options)
        header(*COMPARED)
        compared(
            "CPU ms a stream, chunks 5 ms apart",
            [each.cpu_ms for each in race.medians("stream", 1_000, BUSY)],
            1,
        )


def decisions(folder, mock_url, options):
    """Both count the prompt's tokens, and choose."""
    prompt = (SENTENCE * 20)[:1_000]
    script = [options.litellm / "bin/python", "-P", Path(__file__).with_name("litellm_selection.py")]
    header("One decision, ms", "Pointsman, explained", "LiteLLM", "Times as fast")
    for count in (10, 200):
        models = [scoring.model(f"m{n}", n + 1, 2 * n + 2) for n in range(count)]
        snapshot = scoring.snapshot(
            models, {each.key: scoring.score(0.95) for each in models}, mode="on", default_bar=0.8
        )

        def decide(snapshot=snapshot, named=models[-1].key):
            return scoring.ask(snapshot, named, input_tokens=text_tokens(prompt))

        assert decide().chosen == "p/m0" and len(decide().candidates) == count
        own = median_ms(decide, 2000)
        command = [*GATEWAY_CORE, *script, str(count), prompt]
        peer = float(subprocess.check_output(command, env=os.environ | LITELLM_OFFLINE).split()[-1])
        row(f"{count} models", f"{own:.3f}", f"{peer:.2f}", f"{peer / own:.1f}×")


def memory(folder, mock_url, options):
    with pointsman(folder / "memory", mock_url, controls(5)) as ours:
        ours.start()
        header("Calls answered", "Gateway's resident MB")
        calls, shown = 0, 0
        while calls < MEMORY_CALLS:
            calls += load(folder, ours, "plain", 1_000, BUSY, 4).calls
            calls += load(folder, ours, "stream", 1_000, BUSY, 1).calls
            if calls >= shown:
                row(f"{calls:,.0f}", f"{ours.resident_mb():.0f}")
                shown += MEMORY_CALLS // 5


def slow_streams(folder, mock_url, options):
    header("Slow streams", "Open at once", "Errors", "Overview, median ms", "… slowest", "Resident MB")
    for count in SLOW_STREAMS:
        with pointsman(folder / f"slow-{count}", f"{mock_url}/slow", controls(5)) as ours:
            overview = signed_in(ours)[0]("/")
            overview()
            peak, errors, pages, resident = asyncio.run(hold_open(ours, count, overview))
            eventually(lambda: ours.totals()["decisions"] == count)  # noqa: B023
            figures = count, peak, errors, statistics.median(pages), max(pages), resident
            row(*(f"{each:,.0f}" for each in figures))


def calls_under_way(ours):
    """Those of which the spool has the intent and not yet the record."""
    spooled = b"".join(path.read_bytes() for path in (ours.home / "spool").glob("*.jsonl"))
    lines = [glance(line) for line in spooled.split(b"\n")[:-1]]
    return len({each.id for each in lines}) - sum(not each.open for each in lines)


async def hold_open(ours, count, overview):
    target, peak, pages, resident = ours("stream"), 0, [], 0

    async def whole_stream(session):
        url, body = f"{target.url}/chat/completions", request_of(target, 1_000, "stream")
        async with session.post(url, json=body) as reply:
            text = await reply.read()
        return text.count(b"word") == 50 and text.endswith(b"[DONE]\n\n")

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), headers=target.headers
    ) as session:
        streams = asyncio.gather(*(whole_stream(session) for _ in range(count)), return_exceptions=True)
        while not (await asyncio.wait([streams], timeout=1))[0]:
            pages.append(await asyncio.to_thread(median_ms, overview, 1))
            peak, resident = max(peak, calls_under_way(ours)), max(resident, ours.resident_mb())
    return peak, sum(each is not True for each in streams.result()), pages, resident


def main():
    parts = {part.__name__: part for part in (speed, paced, decisions, memory, slow_streams)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portkey", type=Path, required=True, help="the folder that Portkey is installed in")
    parser.add_argument("--litellm", type=Path, required=True, help="LiteLLM's virtual environment")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seconds", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder, mock(Path(folder)) as mock_url:
        for name in options.only:
            parts[name](Path(folder), mock_url, options)


if __name__ == "__main__":
    main()
