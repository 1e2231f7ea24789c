"""How far a run has come, for its page and the terminal."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from benchmark.models import Attempt, Run, Step
from models_registry.money import Pico

State = Attempt.State


@dataclass
class Line:
    """One model on one class, in this run alone."""

    task_class: str
    model: str
    graded: int
    passes: int
    uncounted: int
    spent: Pico  # on answers

    @property
    def share(self) -> float | None:
        return self.passes / self.graded if self.graded else None


def lines(run: Run) -> list[Line]:
    groups = run.attempts.values("task_class", "model").order_by("task_class", "model")
    counted = groups.annotate(
        graded=Count("pk", filter=Q(passed__isnull=False)),
        passes=Count("pk", filter=Q(passed=True)),
        uncounted=Count("pk", filter=Q(state__in=(State.UNANSWERED, State.UNGRADED))),
        spent=Sum("cost"),
    )
    return [Line(**group) for group in counted]


def attempts_made(run: Run) -> int:
    """A replay's attempts are its steps."""
    if run.is_replay:
        ended = (Step.State.SCORED, Step.State.UNSCORED)
        return Step.objects.filter(candidate__replay=run.pk, state__in=ended).count()
    return run.attempts.count()


def share_done(run: Run, attempts: int) -> float:
    """`prove` does not know how many attempts it will make, so it is measured against its cap."""
    if run.planned:
        return min(attempts / run.planned, 1)
    return min(run.spent / max(run.estimate, 1), 1)
