"""Series of measurements of known truth, put to the tests that raise flags."""

from collections import Counter
from datetime import UTC, date, datetime
from random import Random

from benchmark.trends.shifts import TESTS, Answered, Sample, shifts

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
SPREAD = 0.5  # of the logarithm of latency, between calls
JITTER = 0.1  # and between runs


def measurement(rng, run, chances, pace=1):
    today = pace * rng.lognormvariate(0, JITTER)
    answers = [
        Answered(LONG_AGO, rng.random() < chance, round(800 * today * rng.lognormvariate(0, SPREAD)))
        for chance in chances
    ]
    return Sample.of(date(2027, 1, 1), run, LONG_AGO, answers)


def alike(rng, tasks, quality):
    return [quality] * tasks


def unlike(rng, tasks, quality):
    """Most tasks are nearly always passed and some nearly never, as with a real model."""
    return [rng.betavariate(quality, 1 - quality) for _ in range(tasks)]


def flags_in(samples):
    """The kinds of flag, by run."""
    found = {sample.run: set() for sample in samples}
    for kind, test in TESTS.items():
        for shift in shifts(samples, test):
            found[shift.sample.run].add(kind)
    return found


def caught(trials, drop=0.15, pace=1, tasks=150, before=1, kind_of_tasks=alike, seed=1):
    """The share of trials in which each kind of flag is raised at the first run after the change."""
    rng, raised = Random(seed), Counter()
    for _ in range(trials):
        chances = kind_of_tasks(rng, tasks, 0.85)
        kept = 1 - drop * tasks / sum(chances)
        steady = [measurement(rng, run, chances) for run in range(1, before + 1)]
        changed = measurement(rng, before + 1, [kept * chance for chance in chances], pace)
        raised.update(flags_in([*steady, changed])[changed.run])
    return {kind: raised[kind] / trials for kind in TESTS}


def false_alarms(trials, runs=2, tasks=150, quality=0.85, kind_of_tasks=alike, seed=1):
    """The share of a steady model's comparisons that raise any flag."""
    rng, raised = Random(seed), 0
    for _ in range(trials):
        chances = kind_of_tasks(rng, tasks, quality)
        series = [measurement(rng, run, chances) for run in range(1, runs + 1)]
        raised += sum(map(bool, flags_in(series).values()))
    return raised / (trials * (runs - 1))
