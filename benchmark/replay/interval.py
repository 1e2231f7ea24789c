"""Bounds on a mean by empirical likelihood, which assumes no shape for the values.

Alone, it could not imagine a value worse than any seen, and would take a few ties for proof. So the sample
is given half an observation at the worst that could happen.
"""

from collections import Counter
from collections.abc import Iterable
from math import exp, log
from statistics import NormalDist

CONFIDENCE = 0.95  # of both bounds together
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
IMAGINED = 0.5
HALVINGS = 32


def reach_below(values: Iterable[float], worst: float = -1, times: float = 1) -> float:
    """How far the true mean may lie under that of the values, had each been seen so many `times`."""
    seen = {value: count * times for value, count in Counter(values).items()}
    mean = sum(value * count for value, count in seen.items()) / sum(seen.values())
    seen[worst] = seen.get(worst, 0) + IMAGINED
    total, least = sum(seen.values()), min(seen)
    # The likeliest way to a lower mean weighs each value by 1 / (its distance from a point below them all).
    near, far, bound = -30.0, 15.0, mean
    for _ in range(HALVINGS):
        middle = (near + far) / 2
        pulls = {value: 1 / (value - least + exp(middle)) for value in seen}
        usual = sum(seen[value] * pull for value, pull in pulls.items()) / total
        surprise = 2 * sum(seen[value] * log(usual / pull) for value, pull in pulls.items())
        near, far = (middle, far) if surprise > Z**2 else (near, middle)
        bound = sum(seen[value] * pull * value for value, pull in pulls.items()) / (usual * total)
    return max(mean - bound, 0)


def reach_above(values: Iterable[float], best: float = 1, times: float = 1) -> float:
    return reach_below((-value for value in values), -best, times)
