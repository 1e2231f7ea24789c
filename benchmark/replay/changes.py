"""Signs that a model is no longer the one that gave its earlier answers."""

from datetime import UTC, datetime, time, timedelta

from django.db.models import Max
from django.utils import timezone

from benchmark.models import Run
from benchmark.trends.models import Flag
from models_registry import names
from models_registry.models import Score, Version
from routing.models import Release, RoutingSettings


def last_changes(model_id: str) -> dict[Release.End, datetime]:
    version = Version.changes().filter(model=model_id).aggregate(at=Max("first_seen"))["at"]
    found = {Release.End.VERSION: version, Release.End.FLAGGED: last_flagged(model_id)}
    return {kind: at for kind, at in found.items() if at}


def last_flagged(model_id: str) -> datetime | None:
    """Dismissing a flag does not mend the model. An import has no hour, so it takes its day's last."""
    if not (row := names.by_id(model_id)):
        return None
    flags = Flag.objects.filter(family=row.family, kind="worse", standing=True)
    if not RoutingSettings.load().options.use_published:
        flags = flags.exclude(source=Score.Source.PUBLISHED)
    measured = Run.objects.filter(pk__in=flags.values("run")).values_list("created_at", flat=True)
    imported = (datetime.combine(flag.measured_on, time.max, UTC) for flag in flags.filter(run=0))
    return max([*measured, *imported], default=None)


def answers_count_from(model_id: str) -> datetime:
    """A candidate is asked again for any call that it served before then."""
    oldest = timezone.now() - timedelta(RoutingSettings.load().options.max_evidence_age_days)
    return max([oldest, *last_changes(model_id).values()])
