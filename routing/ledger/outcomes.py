"""What callers say of their calls afterwards. The last verdict on a call counts, and the first usage."""

import re
import time
from collections.abc import Container
from datetime import timedelta
from typing import Literal

import msgspec
from django.db import transaction
from django.utils import timezone
from msgspec import Struct

from models_registry.prices import Usage
from routing.ledger import reported, rollups
from routing.ledger.measures import Measures, marks_of, measures_of, place_of
from routing.ledger.models import CUTS, DAY, QUARTER_HOUR, EarlyOutcome, Entry, Total
from routing.ledger.record import ID_PATTERN, Record, moment_of, read

LONGEST_CALL = timedelta(hours=2)
LONGEST_WAIT = timedelta(days=7)  # a detached gateway may hold its records through an outage
CLOCK_SKEW_SECONDS = 60

Taken = Literal["recorded", "waiting", "already_booked"]
Result = Taken | Literal["unknown", "unanswered", "unpriced"]


class OwnCall(Struct, frozen=True, omit_defaults=True):
    """What an agent says of a call that it made itself."""

    usage: Usage | None = None
    model: str | None = None  # a key or an ID


NOTHING_SAID = OwnCall()


def report(
    decision_id: str, key: str, passed: bool | None, call: OwnCall = NOTHING_SAID, priced: Container[str] = ()
) -> Result:
    """`key` is the name of the key whose call it must be, or blank for any.

    Until the record is here, the model can be checked only against the names that are `priced` now.
    """
    if not re.fullmatch(ID_PATTERN, decision_id):
        return "unknown"
    with transaction.atomic():
        if entry := Entry.objects.select_for_update().filter(id=decision_id).defer("record_json").first():
            if take_up_early_ones(decision_id):
                entry.refresh_from_db()
            return take(entry, key, passed, call)
        if not -CLOCK_SKEW_SECONDS < time.time() - moment_of(decision_id) < LONGEST_CALL.total_seconds():
            return "unknown"
        if call.model and call.model not in priced:
            return "unpriced"
        said = msgspec.json.encode(call).decode()
        EarlyOutcome.objects.create(decision=decision_id, key=key, passed=passed, call_json=said)
    return "waiting"


def take(entry: Entry, key: str, passed: bool | None, call: OwnCall) -> Result:
    if key not in ("", entry.key):
        return "unknown"
    result: Result = "recorded"
    if entry.status != "ok" or call != NOTHING_SAID:
        record = read(entry.record_json)
        if not record.advice and entry.status != "ok":
            return "unanswered"
        if record.attempts or not record.advice:
            result = "already_booked" if call.usage else "recorded"
        elif call != NOTHING_SAID:
            if not (model := reported.model_called(record, record.advice, call.model)):
                return "unpriced"
            rewrite(entry, record, reported.completed(record, record.advice, model, call.usage))
    if passed is not None:
        judge(entry, passed)
    return result


def judge(entry: Entry, passed: bool) -> None:
    change = Measures(reports=entry.passed is None, passes=passed - bool(entry.passed))
    rollups.add_totals([(moment_of(entry.id), entry.place, change)])
    entry.passed = passed
    entry.save(update_fields=["passed"])


def rewrite(entry: Entry, old: Record, new: Record) -> None:
    """Takes the old record out of the totals and puts the new one in. A verdict moves with it."""
    verdict = {"reports": int(entry.passed is not None), "passes": int(bool(entry.passed))}
    left, place, measures = entry.place, place_of(new), measures_of(new)
    undone = Measures._make(-each for each in measures_of(old)._replace(**verdict))
    rollups.add_totals([(old.at, left, undone), (new.at, place, measures._replace(**verdict))])
    if place != left:
        starts = [rollups.floored(old.at, span) for span in (QUARTER_HOUR, DAY)]
        Total.objects.filter(
            cut__in=CUTS,
            span__in=(QUARTER_HOUR, DAY),
            start__in=starts,
            model=left.model,
            decisions=0,
            shifted=0,
        ).delete()
    text = msgspec.json.encode(new).decode()
    columns = {"record_json": text, "status": new.status, "marks": marks_of(measures), **place._asdict()}
    for name, value in columns.items():
        setattr(entry, name, value)
    entry.save(update_fields=list(columns))


def take_up_early_ones(only: str | None = None) -> bool:
    """Whether any were waiting."""
    early = EarlyOutcome.objects.filter(decision=only) if only else EarlyOutcome.objects.all()
    if not early.exists():
        return False
    with transaction.atomic():
        stored = Entry.objects.select_for_update().filter(id__in=early.values("decision"))
        entries = stored.defer("record_json").in_bulk()
        for outcome in early.filter(decision__in=Entry.objects.values("id")).order_by("pk"):
            if entry := entries.get(outcome.decision):
                take(entry, outcome.key, outcome.passed, msgspec.json.decode(outcome.call_json, type=OwnCall))
                outcome.delete()
        early.filter(at__lt=timezone.now() - LONGEST_WAIT).delete()
    return True
