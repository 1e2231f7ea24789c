"""Finds where a model's measurements got worse or slower. Pure.

Each is compared with all of the steady spell before it, which is surer than the last one alone and also
catches a slow slide. A shift either way begins a new spell.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from routing.scoring.drift import FEW_TASKS, STRICT_LEVEL, Count, chance_of_so_few, fell, quantile

# A provider's pace varies from one day to the next, which no number of calls in one run averages out.
SLOWER = {"median": (0.5, 1.5), "p95": (0.95, 1.75)}  # each quantile, and the factor that it must rise by
LEAST_SLOWER_MS = 50
LEAST_FOR_A_P95 = 100


class Answered(NamedTuple):
    task_added: datetime
    passed: float
    latency_ms: int | None


@dataclass
class Sample:
    """What one run alone found, or an imported score."""

    measured_on: date
    run: int
    count: Count
    p95: float | None = None
    began: datetime | None = None
    answers: list[Answered] = field(default_factory=list)

    @classmethod
    def of(cls, measured_on: date, run: int, began: datetime | None, answers: list[Answered]) -> Sample:
        count = Count(sum(each.passed for each in answers), len(answers))
        passing = sorted(each.latency_ms or 0 for each in answers if each.passed)
        return cls(measured_on, run, count, quantile(passing, 0.95) if passing else None, began, answers)

    def on_the_tasks_of(self, earlier: Sample) -> Sample:
        """Tasks that were added since may be harder or longer, which is no change in the model."""
        if not (self.answers and earlier.began):
            return self
        answers = [each for each in self.answers if each.task_added <= earlier.began]
        return Sample.of(self.measured_on, self.run, self.began, answers)


class Change(NamedTuple):
    measure: str
    before: float
    after: float


class Shift(NamedTuple):
    sample: Sample
    change: Change
    standing: bool = False  # it is the latest, and the model has not recovered


Test = Callable[[list[Sample], list[Sample]], Change | None]


def shifts(samples: list[Sample], test: Test) -> Iterator[Shift]:
    spell: list[Sample] = []
    former: list[Sample] = []
    latest = None
    for whole in samples:
        sample = whole.on_the_tasks_of(spell[0]) if spell else whole
        if spell and (change := test(spell, [sample])):
            if latest:
                yield latest._replace(standing=False)
            latest, former, spell = Shift(sample, change, standing=True), spell, [whole]
        elif spell and test([sample], spell):
            latest, spell = latest and latest._replace(standing=False), [whole]
        elif sample.count.tasks < whole.count.tasks:
            spell = [whole]
        else:
            spell.append(whole)
    if latest:
        since = [each.on_the_tasks_of(former[0]) for each in spell]
        unknown = not any(each.count.tasks for each in since)
        yield latest._replace(standing=latest.standing and (unknown or bool(test(former, since))))


def worse(before: list[Sample], after: list[Sample]) -> Change | None:
    old, new = (Count.total(sample.count for sample in side) for side in (before, after))
    return Change("quality", old.share, new.share) if fell(old, new) else None


def slower(before: list[Sample], after: list[Sample]) -> Change | None:
    if not all(sample.run for sample in before + after):
        return slower_by_p95(before, after)
    old, new = latencies(before), latencies(after)
    if min(len(old), len(new)) < FEW_TASKS:
        return None
    for measure, (share, times) in SLOWER.items():
        was, now = quantile(old, share), quantile(new, share)
        in_time = (Count(sum(each <= was for each in side), len(side)) for side in (old, new))
        if much_longer(was, now, times) and chance_of_so_few(*in_time) <= STRICT_LEVEL:
            return Change(measure, was, now)
    return None


def slower_by_p95(before: list[Sample], after: list[Sample]) -> Change | None:
    """An imported score has no other figure, and on few tasks that one is mostly luck."""
    old, new = (
        [each.p95 for each in side if each.p95 and each.count.tasks >= LEAST_FOR_A_P95]
        for side in (before, after)
    )
    if old and new and much_longer(fmean(old), fmean(new), SLOWER["p95"][1]):
        return Change("p95", fmean(old), fmean(new))
    return None


def latencies(samples: list[Sample]) -> list[int]:
    answers = chain.from_iterable(sample.answers for sample in samples)
    return sorted(each.latency_ms for each in answers if each.latency_ms is not None)


def much_longer(was: float, now: float, times: float) -> bool:
    return now >= max(was * times, was + LEAST_SLOWER_MS)


TESTS: dict[str, Test] = {"worse": worse, "slower": slower}
