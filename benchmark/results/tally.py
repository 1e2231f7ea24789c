"""The results that count: for each family, the newest graded attempt at each task as it now stands."""

from collections import defaultdict
from datetime import datetime
from math import ceil
from statistics import fmean
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from benchmark.models import Attempt, Task
from benchmark.results import review
from models_registry.money import Pico


class Result(NamedTuple):
    pk: int
    run: int
    at: datetime
    passed: float  # less than 1 for a judge's pass, if a reviewer overturned others
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    latency_ms: int | None  # None if there was no answer
    cost: Pico


class Tally:
    def __init__(self) -> None:
        self.results: dict[str, Result] = {}  # by the task's fingerprint
        self.unconfirmed = False
        self.owed: set[str] = set()  # edited tasks, without which the rest would be a slanted sample

    @property
    def tasks(self) -> int:
        return len(self.results)

    @property
    def attempts(self) -> set[int]:
        return {result.pk for result in self.results.values()}

    @property
    def passes(self) -> float:
        return sum(result.passed for result in self.results.values())

    def mean(self, figure: str) -> float:
        """Over the attempts that were answered."""
        values = [getattr(each, figure) for each in self.results.values() if each.latency_ms is not None]
        return fmean(values) if values else 0

    @property
    def latency_ms_p95(self) -> int | None:
        """Over the attempts that passed."""
        latencies = sorted(result.latency_ms or 0 for result in self.results.values() if result.passed)
        return latencies[ceil(0.95 * len(latencies)) - 1] if latencies else None


def tallies(task_set: str, task_class: str, *only: Q) -> dict[str, Tally]:
    """By family, of the attempts that `only` lets through. One with no results has an empty tally."""
    reviews = review.by_run(task_set, task_class)
    current = Task.of(task_set).filter(task_class=task_class)
    attempts = Attempt.objects.filter(*only, task_set=task_set, task_class=task_class).exclude(task=None)
    attempts = attempts.exclude(run__in=review.void_runs(task_set, task_class, reviews))
    graded = attempts.filter(state=Attempt.State.GRADED)
    counted = attempts.filter(Q(state=Attempt.State.GRADED) | counted_refusals(graded))
    standing = counted.filter(Exists(current.filter(fingerprint=OuterRef("fingerprint")))).order_by("-pk")
    worth = {run: each.worth_of_a_pass for run, each in reviews.items()}
    pending = {run for run, each in reviews.items() if each.state == "pending"}
    by_family: dict[str, Tally] = defaultdict(Tally)
    rows = standing.values_list("family", "fingerprint", "judge_passed", "reviewed_by", *Result._fields)
    for family, fingerprint, judge_passed, reviewer, *figures in rows:
        tally, result = by_family[family], Result(*figures)
        if fingerprint not in tally.results:
            on_trust = judge_passed and not reviewer
            tally.results[fingerprint] = (
                result._replace(passed=worth.get(result.run, 1)) if on_trust else result
            )
            tally.unconfirmed |= judge_passed is not None and result.run in pending
    note_edits(by_family, graded, current)
    return by_family


def counted_refusals(graded: QuerySet[Attempt]) -> Q:
    """A rejected request is a failure if the model went on to answer others. Else the set-up is at fault."""
    later = graded.filter(run=OuterRef("run"), model=OuterRef("model"), at__gt=OuterRef("at"))
    return Q(state=Attempt.State.REFUSED) & Q(Exists(later))


def note_edits(by_family: dict[str, Tally], attempts: QuerySet[Attempt], current: QuerySet[Task]) -> None:
    """A tally that began after an edit owes nothing for it."""
    lost = set(attempts.filter(task__current=False).values_list("family", "task__name"))
    if not lost:
        return
    versions = {
        name: (mark, at) for name, mark, at in current.values_list("name", "fingerprint", "created_at")
    }
    began = {family: min(tally.results.values()).at for family, tally in by_family.items() if tally.tasks}
    for family, name in lost:
        if family in began and name in versions:
            fingerprint, edited_at = versions[name]
            if began[family] < edited_at and fingerprint not in by_family[family].results:
                by_family[family].owed.add(fingerprint)
