"""Turns tallies into the scores that the router reads."""

from datetime import UTC, datetime, time, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from benchmark.results import review
from benchmark.results.tally import Tally, tallies
from benchmark.suite import VERSION
from models_registry.models import Revision, Score
from models_registry.money import to_usd
from routing.models import RoutingSettings


def fresh_since() -> datetime:
    """Older results are left out, or a few new ones would keep any number of old ones routing."""
    days = RoutingSettings.load().options.max_evidence_age_days
    return datetime.combine(timezone.now().date() - timedelta(days), time(), UTC)


@transaction.atomic
def publish(task_set: str, task_class: str) -> None:
    Revision.bump()
    measured = Score.objects.filter(source=task_set, task_class=task_class, run__gt=0)
    rejected = [run for run, state in review.states(task_set, task_class).items() if state == "rejected"]
    measured.filter(Q(hold=Score.Hold.UNCONFIRMED) | Q(run__in=rejected)).delete()
    for family, tally in tallies(task_set, task_class, fresh_since()).items():
        if tally.tasks:
            newest = max(tally.results.values())
            measured.filter(family=family, run__gt=newest.run).delete()  # their results count no more
            measured.update_or_create(
                figures(tally),
                source=task_set,
                task_class=task_class,
                family=family,
                suite_version=VERSION,
                measured_on=newest.at.date(),
                run=newest.run,
            )


def figures(tally: Tally) -> dict[str, object]:
    passes, reasoning = tally.total("passed"), tally.total("reasoning_tokens")
    days = {result.at.date() for result in tally.results.values()}
    tokens = {
        "input": tally.total("input_tokens"),
        "output": tally.total("output_tokens") - reasoning,
        "cached": tally.total("cached_tokens"),
        "reasoning": reasoning,
    }
    return {
        "quality": passes / tally.tasks,
        "tasks": tally.tasks,
        "tokens": {name: round(total / tally.tasks, 1) for name, total in tokens.items()},
        "latency_ms_p95": tally.latency_ms_p95,
        "cost_per_success_usd": to_usd(tally.total("cost") // passes) if passes else None,
        "measured_since": min(days) if len(days) > 1 else None,
        "hold": Score.Hold.UNCONFIRMED if tally.unconfirmed else Score.Hold.OUTDATED if tally.owed else "",
    }
