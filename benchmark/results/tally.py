"""The results that count: for each family, the newest graded attempt at each task as it now stands."""

from collections import defaultdict
from datetime import datetime
from math import ceil
from typing import NamedTuple

from django.db.models import QuerySet

from benchmark.models import Attempt, Task
from benchmark.results import review
from models_registry.money import Pico


class Result(NamedTuple):
    pk: int
    run: int
    at: datetime
    passed: bool
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    latency_ms: int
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

    def total(self, figure: str) -> int:
        return sum(getattr(result, figure) for result in self.results.values())

    @property
    def latency_ms_p95(self) -> int | None:
        """Over the attempts that passed."""
        latencies = sorted(result.latency_ms for result in self.results.values() if result.passed)
        return latencies[ceil(0.95 * len(latencies)) - 1] if latencies else None


def tallies(
    task_set: str, task_class: str, since: datetime | None = None, family: str | None = None
) -> dict[str, Tally]:
    """By family. One with no results has an empty tally."""
    current = Task.of(task_set).filter(task_class=task_class)
    attempts = Attempt.objects.filter(task_set=task_set, task_class=task_class, state=Attempt.State.GRADED)
    attempts = attempts.exclude(task=None)
    if since:
        attempts = attempts.filter(at__gte=since)
    if family:
        attempts = attempts.filter(family=family)
    reviews = review.states(task_set, task_class)
    by_family: dict[str, Tally] = defaultdict(Tally)
    standing = attempts.filter(fingerprint__in=current.values("fingerprint"))
    rows = standing.order_by("-pk").values_list("family", "fingerprint", "needs_judge", *Result._fields)
    for name, fingerprint, needs_judge, *figures in rows:
        tally, result = by_family[name], Result(*figures)
        state = reviews.get(result.run) if needs_judge else None
        if state != "rejected" and fingerprint not in tally.results:
            tally.results[fingerprint] = result
            tally.unconfirmed |= state == "pending"
    note_edits(by_family, attempts, current)
    return by_family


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
