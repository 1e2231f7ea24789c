"""Whether newer results fall short of older ones by more than chance would explain."""

from collections.abc import Iterable
from math import ceil, exp, lgamma
from typing import NamedTuple

LEVEL = 0.04  # under 5%, which leaves room for the false alarms about latency
POOLED_LEVEL = 0.025  # against twice as many results, where there is power to spare
STRICT_LEVEL = 0.001
FEW_TASKS = 20
LEAST_DROP = 0.02
NEGLIGIBLE = 1e-12


class Count(NamedTuple):
    passes: float
    tasks: int

    @classmethod
    def total(cls, counts: Iterable[Count]) -> Count:
        each = list(counts)
        return cls(sum(count.passes for count in each), sum(count.tasks for count in each))

    @property
    def share(self) -> float:
        return self.passes / self.tasks


def fell(before: Count, after: Count) -> bool:
    if not (before.tasks and after.tasks) or before.share - after.share < LEAST_DROP:
        return False
    level = LEVEL if before.tasks < 2 * after.tasks else POOLED_LEVEL
    few = min(before.tasks, after.tasks) < FEW_TASKS
    return chance_of_so_few(before, after) <= (STRICT_LEVEL if few else level)


def chance_of_so_few(before: Count, after: Count) -> float:
    """Fisher's one-sided test, as a mid-p value: the result that was seen counts for half."""
    if after.share >= before.share:
        return 1
    seen = round(after.passes)
    passes, chance = round(before.passes) + seen, 0.0
    ways = log_choose(before.tasks + after.tasks, passes)
    for few in range(seen, max(passes - before.tasks, 0) - 1, -1):
        term = exp(log_choose(after.tasks, few) + log_choose(before.tasks, passes - few) - ways)
        chance += term / 2 if few == seen else term
        if term < NEGLIGIBLE:
            break
    return chance


def log_choose(many: int, some: int) -> float:
    return lgamma(many + 1) - lgamma(some + 1) - lgamma(many - some + 1)


def quantile(ordered: list[int], share: float) -> int:
    return ordered[ceil(share * len(ordered)) - 1]
