"""The results that count: for each family, the newest graded attempt at each task as it now stands.

Older runs drop out once a newer one replaces them: see `pooling`.
"""

from collections import defaultdict
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from benchmark.models import Attempt, Run, Task
from benchmark.results import pooling, review
from models_registry.models import Score
from models_registry.money import Pico
from routing.models import RoutingSettings
from routing.refutation import age, highest_bar
from routing.scoring.drift import Count, quantile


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
    judged: bool


Results = dict[str, Result]  # by the task's fingerprint


class Tally:
    def __init__(self) -> None:
        self.results: Results = {}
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
        return quantile(latencies, 0.95) if latencies else None


def tallies(task_set: str, task_class: str, *only: Q) -> dict[str, Tally]:
    """By family, of the attempts that `only` lets through. One with no results has an empty tally."""
    reviews = review.by_run(task_set, task_class)
    attempts = counting_attempts(task_set, task_class, reviews).filter(*only)
    scores = list(Score.objects.filter(source=task_set, task_class=task_class))
    bar = highest_bar(RoutingSettings.load().options, task_class, scores)
    overruled = overruled_runs(scores, bar)
    results_of = results_by_run(task_set, task_class, attempts, reviews)
    asked_again = Run.with_full_plan(Run.objects.filter(pk__in=set().union(*results_of.values())))
    by_family: dict[str, Tally] = defaultdict(Tally)
    for family, runs in results_of.items():
        tally = by_family[family]
        for run, results in runs.items():
            if run > overruled.get(family, 0):
                if pooling.replaces(count_of(tally.results), count_of(results), bar, run in asked_again):
                    tally.results = {}
                tally.results |= results
    pending = {run for run, each in reviews.items() if each.state == "pending"}
    for tally in by_family.values():
        tally.unconfirmed = any(each.judged and each.run in pending for each in tally.results.values())
    current = Task.of(task_set).filter(task_class=task_class)
    note_edits(by_family, attempts.filter(state=Attempt.State.GRADED), current)
    return by_family


def counting_attempts(task_set: str, task_class: str, reviews: dict[int, review.Review]) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(task_set=task_set, task_class=task_class).exclude(task=None)
    return attempts.exclude(run__in=review.void_runs(task_set, task_class, reviews))


def results_by_run(
    task_set: str, task_class: str, attempts: QuerySet[Attempt], reviews: dict[int, review.Review]
) -> dict[str, dict[int, Results]]:
    """What each run alone found of each family, the oldest run first."""
    current = Task.of(task_set).filter(task_class=task_class, fingerprint=OuterRef("fingerprint"))
    graded = Q(state=Attempt.State.GRADED)
    counted = attempts.filter(graded | counted_refusals(attempts.filter(graded)), Exists(current))
    worth = {run: each.worth_of_a_pass for run, each in reviews.items()}
    found: dict[str, dict[int, Results]] = defaultdict(lambda: defaultdict(dict))
    columns = ("family", "fingerprint", "judge_passed", "reviewed_by", *Result._fields[:-1])
    for family, fingerprint, judge_passed, reviewer, *figures in counted.order_by("pk").values_list(*columns):
        result = Result._make([*figures, judge_passed is not None])
        if judge_passed and not reviewer:
            result = result._replace(passed=worth.get(result.run, 1))
        found[family][result.run][fingerprint] = result
    return found


def count_of(results: Results) -> Count:
    return Count(sum(result.passed for result in results.values()), len(results))


def overruled_runs(scores: list[Score], bar: float) -> dict[str, int]:
    """For each family, the last run whose score an imported one has since put below the bar."""
    latest: dict[str, int] = {}
    overruled = {}
    for score in sorted(scores, key=age):
        if score.run:
            latest[score.family] = score.run
        elif score.quality < bar and score.family in latest:
            overruled[score.family] = latest[score.family]
    return overruled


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
