"""Removes old entries. Their totals stay."""

import time
from contextlib import suppress
from pathlib import Path

from routing.ledger.models import DAY, Entry
from routing.ledger.record import first_id_at, skim
from routing.ledger.spool import SUFFIX
from routing.models import RoutingSettings

BATCH = 2000
DISORDER_SECONDS = 60  # a file's first call is not quite sure to be its oldest


def older_than(days: int) -> int:
    return Entry.objects.filter(id__lt=first_id_at(time.time() - days * DAY)).count()


def prune(spool: Path) -> None:
    """One batch. What a spool file still has must stay, or reading it again would count it twice."""
    if not (days := RoutingSettings.load().options.retention_days):
        return
    cutoff = time.time() - days * DAY
    for path in spool.glob(f"*{SUFFIX}"):
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    cutoff = min(cutoff, skim(line).at - DISORDER_SECONDS)
                    break
    old = Entry.objects.filter(id__lt=first_id_at(cutoff))
    if old.exists():
        Entry.objects.filter(id__in=old.order_by("id").values("id")[:BATCH]).delete()
