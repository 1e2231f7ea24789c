"""Turns tallies into the scores that the router reads."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from benchmark.models import Attempt, Run
from benchmark.results import review
from benchmark.results.pooling import CONFIDENCE
from benchmark.results.tally import Tally, tallies
from benchmark.suite import VERSION
from benchmark.trends import flags
from models_registry.models import Revision, Score, Version
from models_registry.money import to_usd
from routing.models import RoutingSettings
from routing.scoring.bound import upper_bound


def fresh() -> Q:
    """Older results are left out, or a few new ones would keep any number of old ones routing."""
    days = RoutingSettings.load().options.max_evidence_age_days
    return Q(at__gte=datetime.combine(timezone.now().date() - timedelta(days), time(), UTC))


@transaction.atomic
def publish(task_set: str, task_class: str, ending: int = 0) -> None:
    """Runs that are still open are left out, but for the one that is `ending`."""
    Revision.bump()
    measured = Score.objects.filter(source=task_set, task_class=task_class, run__gt=0)
    void = review.void_runs(task_set, task_class, review.by_run(task_set, task_class))
    measured.filter(Q(hold=Score.Hold.UNCONFIRMED) | Q(run__in=void)).delete()
    unfinished = Run.objects.filter(status__in=Run.OPEN).exclude(pk=ending)
    for family, tally in tallies(task_set, task_class, fresh(), ~Q(run__in=unfinished)).items():
        if tally.tasks:
            newest = max(tally.results.values())
            measured.filter(family=family, run__gt=newest.run).delete()  # their results count no more
            if tally.unconfirmed:  # good news waits for its review, but bad news does not
                at_best = upper_bound(tally.passes, tally.tasks, CONFIDENCE)
                measured.filter(family=family, quality__gt=at_best).update(hold=Score.Hold.OUTDATED)
            measured.update_or_create(
                figures(tally),
                source=task_set,
                task_class=task_class,
                family=family,
                suite_version=VERSION,
                measured_on=newest.at.date(),
                run=newest.run,
            )
    attempts = Attempt.objects.filter(run=ending, task_class=task_class)
    families = set(attempts.values_list("family", flat=True)) if ending else None
    flags.review(task_set, task_class, families, ending)
    if ending:
        note_versions(Run.objects.get(pk=ending), task_class)


def note_versions(run: Run, task_class: str) -> None:
    """Where one changed on the way, the run was no measurement of the new one, so that dates from now."""
    charges = run.charges.filter(task_class=task_class, judging=False).order_by("pk")
    calls = charges.values_list("examinee", "call").iterator()
    seen = dict.fromkeys((model, call["version"]) for model, call in calls if call and "version" in call)
    names = Counter(model for model, _ in seen)
    Version.note(
        [
            Version(model=model, name=name, first_seen=timezone.now() if names[model] > 1 else run.created_at)
            for model, name in seen
        ]
    )


def figures(tally: Tally) -> dict[str, object]:
    passes, reasoning = tally.passes, tally.mean("reasoning_tokens")
    cost = sum(result.cost for result in tally.results.values())
    days = {result.at.date() for result in tally.results.values()}
    tokens = {
        "input": tally.mean("input_tokens"),
        "output": tally.mean("output_tokens") - reasoning,
        "cached": tally.mean("cached_tokens"),
        "reasoning": reasoning,
    }
    return {
        "quality": passes / tally.tasks,
        "tasks": tally.tasks,
        "tokens": {name: round(mean, 1) for name, mean in tokens.items()},
        "latency_ms_p95": tally.latency_ms_p95,
        "cost_per_success_usd": to_usd(round(cost / passes)) if passes else None,
        "measured_since": min(days) if len(days) > 1 else None,
        "hold": Score.Hold.UNCONFIRMED if tally.unconfirmed else Score.Hold.OUTDATED if tally.owed else "",
    }
