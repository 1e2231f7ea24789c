"""Removes old entries. Their totals stay."""

import time
from pathlib import Path

from routing.ledger import spools
from routing.ledger.models import DAY, Entry
from routing.ledger.record import first_id_at
from routing.models import RoutingSettings

BATCH = 2000
DISORDER_SECONDS = 60  # a file's first call is not quite sure to be its oldest


def older_than(days: int) -> int:
    return Entry.objects.filter(id__lt=first_id_at(time.time() - days * DAY)).count()


def prune(spool: Path) -> None:
    """One batch. What any machine's spool still has must stay, or reading it again would count it twice."""
    spools.note(spool)
    if not (days := RoutingSettings.load().options.retention_days):
        return
    cutoff = min(time.time() - days * DAY, spools.oldest_call(spool) - DISORDER_SECONDS)
    old = Entry.objects.filter(id__lt=first_id_at(cutoff))
    if old.exists():
        Entry.objects.filter(id__in=old.order_by("id").values("id")[:BATCH]).delete()
