"""Guesses how far above the bar each model lies. The guesses steer spending, and never count as proof.

They are normal distributions on the arcsine-root scale, where a share of n tasks has a variance of 1 / 4n.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import asin, sqrt
from typing import NamedTuple

from benchmark.planning.contest import Contender, Contest

UNKNOWN_MODEL = 0.2**2  # the variance of models' margins over the bar
BETWEEN_CLASSES = 0.08**2  # and of one model's margins, from class to class


class Belief(NamedTuple):
    mean: float
    variance: float


def angle(share: float) -> float:
    return asin(sqrt(share))


def measured(contender: Contender) -> float:
    return angle((contender.passes + 3 / 8) / (contender.tasks + 3 / 4))  # Anscombe's correction


class Beliefs:
    """What a model did in the other classes is the prior for each class."""

    def __init__(self, contests: Iterable[Contest]) -> None:
        self._weights: dict[str, float] = defaultdict(float)
        self._margins: dict[str, float] = defaultdict(float)
        for contest in contests:
            for contender in contest.contenders:
                if contest.bar is not None and contender.tasks:
                    weight, margin = testimony(contender, contest.bar)
                    self._weights[contender.model] += weight
                    self._margins[contender.model] += margin

    def about(self, contender: Contender, bar: float) -> Belief:
        own_weight, own_margin = testimony(contender, bar) if contender.tasks else (0, 0)
        weight = 1 / UNKNOWN_MODEL + self._weights[contender.model] - own_weight
        prior = angle(bar) + (self._margins[contender.model] - own_margin) / weight
        prior_precision, precision = 1 / (1 / weight + BETWEEN_CLASSES), 4 * contender.tasks
        total = prior_precision + precision
        return Belief((prior * prior_precision + measured(contender) * precision) / total, 1 / total)


def testimony(contender: Contender, bar: float) -> tuple[float, float]:
    """The weight of one class's results in a guess about another, and their weighted margin."""
    weight = 1 / (BETWEEN_CLASSES + 1 / (4 * contender.tasks))
    return weight, weight * (measured(contender) - angle(bar))
