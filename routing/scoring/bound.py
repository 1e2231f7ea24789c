"""A lower bound on a model's quality that stays valid however often a run looks at it and stops.

A bar is cleared when a mixture of likelihood ratios against it reaches 1 / (1 - confidence). For a model
at or under the bar that mixture is a supermartingale, so by Ville's inequality it ever gets there with a
probability of at most 1 - confidence.
"""

from bisect import bisect_left
from functools import lru_cache
from math import asin, exp, log, pi, sin, sqrt

# How far above the bar each alternative lies on the arcsine-root scale, and its weight.
ALTERNATIVES = ((0.045, 0.45), (0.09, 0.30), (0.2, 0.25))
RESOLUTION = 1_000_000
MOST_TASKS = 1_000_000


def clears(passes: float, tasks: int, bar: float, confidence: float) -> bool:
    """Whether the results prove a quality above `bar`, which lies strictly between 0 and 1."""
    failures = tasks - passes
    mixture = 0.0
    for step, weight in ALTERNATIVES:
        better = sin(min(asin(sqrt(bar)) + step, pi / 2)) ** 2
        if failures and better == 1:
            continue
        log_ratio = passes * log(better / bar)
        if failures:
            log_ratio += failures * log((1 - better) / (1 - bar))
        mixture += weight * exp(min(log_ratio, 700))
    return mixture * (1 - confidence) >= 1


@lru_cache(maxsize=65_536)
def lower_bound(passes: float, tasks: int, confidence: float) -> float:
    """The highest bar that the results clear. The mixture falls as the bar rises, so bisection finds it."""
    if confidence == 0:
        return round(passes / tasks, 12)
    bars = range(1, RESOLUTION)
    cleared = bisect_left(bars, True, key=lambda bar: not clears(passes, tasks, bar / RESOLUTION, confidence))
    return cleared / RESOLUTION


def upper_bound(passes: float, tasks: int, confidence: float) -> float:
    return round(1 - lower_bound(tasks - passes, tasks, confidence), 12)


@lru_cache(maxsize=65_536)
def passes_needed(tasks: int, bar: float, confidence: float) -> int:
    """The fewest passes that prove the bar. It is more than `tasks` if none would."""
    return bisect_left(range(tasks + 1), True, key=lambda passes: proves(passes, tasks, bar, confidence))


@lru_cache(maxsize=16_384)
def proves(passes: float, tasks: int, bar: float, confidence: float) -> bool:
    """Whether `lower_bound` reaches `bar`, without finding it."""
    if confidence == 0:
        return round(passes / tasks, 12) >= bar
    return bar == 0 or (bar < 1 and clears(passes, tasks, bar, confidence))


@lru_cache(maxsize=16_384)
def more_tasks_needed(quality: float, tasks: int, bar: float, confidence: float) -> int | None:
    """About how many more tasks would prove the bar if the share held, or None if no number would."""
    if not 0 < bar < 1:
        return None
    totals = range(tasks + 1, MOST_TASKS)
    short = bisect_left(totals, True, key=lambda total: clears(quality * total, total, bar, confidence))
    return short + 1 if short < len(totals) else None
