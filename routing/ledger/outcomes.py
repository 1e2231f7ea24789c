"""Callers' verdicts on their answers. The last one on a call counts."""

import re
import time
from datetime import timedelta
from typing import Literal

from django.db import transaction
from django.utils import timezone

from routing.ledger import rollups
from routing.ledger.measures import Measures
from routing.ledger.models import EarlyOutcome, Entry
from routing.ledger.record import ID_PATTERN, moment_of

LONGEST_CALL = timedelta(hours=2)
CLOCK_SKEW_SECONDS = 60

Result = Literal["recorded", "waiting", "unknown", "unanswered"]


def report(decision_id: str, key: str, passed: bool) -> Result:
    """`key` is the name of the key whose call it must be, or blank for any."""
    if not re.fullmatch(ID_PATTERN, decision_id):
        return "unknown"
    with transaction.atomic():
        if entry := Entry.objects.filter(id=decision_id).defer("record_json").first():
            take_up_early_ones(decision_id)
            entry.refresh_from_db(fields=["passed"])
            return judge(entry, key, passed)
        if not -CLOCK_SKEW_SECONDS < time.time() - moment_of(decision_id) < LONGEST_CALL.total_seconds():
            return "unknown"
        EarlyOutcome.objects.create(decision=decision_id, key=key, passed=passed)
    return "waiting"


def judge(entry: Entry, key: str, passed: bool) -> Result:
    if key not in ("", entry.key):
        return "unknown"
    if entry.status != "ok":
        return "unanswered"
    change = Measures(reports=entry.passed is None, passes=passed - bool(entry.passed))
    rollups.add_totals([(moment_of(entry.id), entry.place, change)])
    entry.passed = passed
    entry.save(update_fields=["passed"])
    return "recorded"


def take_up_early_ones(only: str | None = None) -> None:
    early = EarlyOutcome.objects.filter(decision=only) if only else EarlyOutcome.objects.all()
    if not early.exists():
        return
    with transaction.atomic():
        entries = Entry.objects.filter(id__in=early.values("decision")).defer("record_json").in_bulk()
        arrived = early.filter(decision__in=Entry.objects.values("id"))
        for outcome in arrived.order_by("pk"):
            judge(entries[outcome.decision], outcome.key, outcome.passed)
        (arrived | early.filter(at__lt=timezone.now() - LONGEST_CALL)).delete()
