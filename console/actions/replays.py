from django.core.exceptions import ValidationError

from benchmark.grading.preference import Better, outcome_of
from benchmark.models import Candidate, Step
from benchmark.replay.report import Report, settle
from console.accounts import changes


def next_to_check(report: Report) -> Step | None:
    """The sample is only random if it is taken in its order."""
    waiting = report.finding.calibration.waiting
    return report.candidate.steps.get(pk=waiting[0].step) if waiting else None


def check_judgement(actor: str, candidate: Candidate, step_id: int, better: Better) -> None:
    """A person's word replaces the judge's, and measures how far the others can be trusted."""
    if candidate.replay.run.is_open:
        raise ValidationError("The sample is drawn when the replay ends. Check it then.")
    with changes.writing():
        step = next_to_check(Report(candidate))
        if step is None or step.pk != step_id:
            raise ValidationError(
                "That pair has been checked or deleted meanwhile, so your choice was not kept."
            )
        step.confirmed, step.confirmed_by = outcome_of(better, step.shown_first), actor
        step.save(update_fields=["confirmed", "confirmed_by"])
        before = {"outcome": step.outcome, "verdict": candidate.verdict}
        settle(candidate)
        after = {"outcome": step.confirmed, "verdict": candidate.verdict, "step": step.pk}
        action = "confirmed" if step.confirmed == step.outcome else "overturned"
        changes.record(actor, action, f"a judgement of {candidate}", before, after)
