import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.models import Attempt, Run
from benchmark.results.scores import publish
from benchmark.runs import lifecycle
from benchmark.runs.estimate import Estimate
from console.accounts import changes
from models_registry.money import to_usd
lazy from console.celery import queue


def start(actor: str, estimate: Estimate) -> Run:
    if estimate.refusal:
        raise ValidationError(estimate.refusal)
    order = estimate.order
    with transaction.atomic():
        run = Run.objects.create(
            terms=msgspec.to_builtins(order),
            started_by=actor,
            estimate=estimate.most,
            planned=None if order.plan == "prove" else estimate.attempts,
        )
        estimate.store(run)
        terms = {name: value for name, value in run.terms.items() if name != "cap"}
        changes.record(actor, "started", str(run), {}, {"cap_usd": to_usd(order.cap)} | terms)
    queue(run.pk)
    return run


def cancel(actor: str, run: Run) -> None:
    if not run.is_open:
        raise ValidationError(f"Run {run.pk} has already ended.")
    changes.record(actor, "cancelled", str(run), {"cancelled": run.cancelling}, {"cancelled": True})
    lifecycle.cancel(run.pk)


def review(actor: str, attempt: Attempt, passed: bool) -> None:
    """A person's grade replaces the judge's."""
    if attempt.judge_passed is None or attempt.task_id is None:
        raise ValidationError("Only a judge's grade can be confirmed or overturned.")
    if attempt.run.is_open:
        raise ValidationError("The sample is drawn when the run ends. Review it then.")
    with changes.writing():
        before = {"passed": attempt.passed, "reviewed_by": attempt.reviewed_by}
        attempt.passed, attempt.reviewed_by = passed, actor
        attempt.save(update_fields=["passed", "reviewed_by"])
        action = "confirmed" if passed == attempt.judge_passed else "overturned"
        changes.record(
            actor, action, f"the grade of {attempt}", before, {"passed": passed, "reviewed_by": actor}
        )
        publish(attempt.task_set, attempt.task_class)
