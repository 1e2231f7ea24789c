"""A person checks a random sample of the judge's grades, for each run and class, before they may route."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from benchmark.models import Attempt, Run

SAMPLE = 20
LEAST_AGREEMENT = 0.8

State = Literal["pending", "confirmed", "rejected"]


@dataclass
class Review:
    run_id: int
    task_class: str
    sample: list[Attempt]
    whole: bool  # the sample is all that was judged

    @property
    def reviewed(self) -> list[Attempt]:
        return [attempt for attempt in self.sample if attempt.reviewed_by]

    @property
    def agreement(self) -> float | None:
        agreed = [attempt.passed == attempt.judge_passed for attempt in self.reviewed]
        return sum(agreed) / len(agreed) if agreed else None

    @property
    def worth_of_a_pass(self) -> float:
        """The share of the judge's passes that held up. Those that nobody looked at count for that much."""
        upheld = [bool(attempt.passed) for attempt in self.reviewed if attempt.judge_passed]
        return sum(upheld) / len(upheld) if upheld else 1

    @property
    def state(self) -> State:
        if len(self.reviewed) < len(self.sample):
            return "pending"
        return "confirmed" if self.whole or (self.agreement or 0) >= LEAST_AGREEMENT else "rejected"


def judged(task_set: str, task_class: str) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(task_set=task_set, task_class=task_class, needs_judge=True)
    return attempts.exclude(judge_passed=None).exclude(task=None)


def review_of(run_id: int, task_set: str, task_class: str) -> Review:
    drawn = list(judged(task_set, task_class).filter(run=run_id).order_by("draw")[: SAMPLE + 1])
    return Review(run_id, task_class, drawn[:SAMPLE], whole=len(drawn) <= SAMPLE)


def reviews_of(run: Run) -> list[Review]:
    """None while it is open, because its sample is still changing."""
    order = run.order
    if run.is_open or not order.judge:
        return []
    reviews = (review_of(run.pk, order.task_set, task_class) for task_class in order.baselines)
    return [review for review in reviews if review.sample]


def by_run(task_set: str, task_class: str) -> dict[int, Review]:
    runs = judged(task_set, task_class).values_list("run", flat=True).distinct()
    return {run_id: review_of(run_id, task_set, task_class) for run_id in runs}


def void_runs(task_set: str, task_class: str, reviews: dict[int, Review]) -> set[int]:
    """Those whose judge was rejected, or gave no grade. What is left of them is no fair sample."""
    attempts = Attempt.objects.filter(task_set=task_set, task_class=task_class, needs_judge=True)
    ungraded = attempts.filter(state=Attempt.State.UNGRADED).values_list("run", flat=True).distinct()
    rejected = {run for run, review in reviews.items() if review.state == "rejected"}
    return rejected | (set(ungraded) - set(reviews))
