"""Finds entries. The totals say in which quarters of an hour to look, so rare calls are found quickly too."""

import re
from collections.abc import Mapping

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import GreaterThan, LessThan

from routing.ledger.measures import BITS, Place
from routing.ledger.models import CUTS, DAY, EVERY_DIMENSION, QUARTER_HOUR, Entry, Total
from routing.ledger.queries import Period
from routing.ledger.record import ID_PATTERN, moment_of

BLANK = "-"
DIMENSIONS = ("task_class", "model", "provider", "key", "agent", "mode", "reason")
STATUSES = {
    "ok": "decisions",
    "advised": "decisions",
    "failed": "failed",
    "aborted": "failed",
    "refused": "refused",
}
# Each kind of call, with the measure that such a call adds to.
KINDS = {
    "routed": "routed",
    "changed": "changed",
    "escalated": "escalated",
    "cached": "cached",
    "caching": "cache_saving",
    "failed_over": "failure_cost",
    "classified": "classifier_cost",
    "shadow_changed": "shadow_changed",
    "referenced": "referenced",
    "unreferenced": "referenced",
}
FILTERS = (*DIMENSIONS, "status", "kind")


def entries(period: Period, filters: Mapping[str, str], before: str = "") -> QuerySet[Entry]:
    """The newest first."""
    wanted = {
        name: "" if value == BLANK else value for name, value in filters.items() if name in Place._fields
    }
    found, end = Entry.objects.filter(**wanted).order_by("-quarter", "-id"), period.end
    if before:
        found = found.filter(id__lt=before)
        end = min(end, int(moment_of(before)) + 1) if re.fullmatch(ID_PATTERN, before) else end
    totals, telling = Total.objects.filter(span=QUARTER_HOUR, start__gte=period.start, start__lt=end), Q()
    if status := filters.get("status"):
        found, telling = found.filter(status=status), Q(**{f"{STATUSES[status]}__gt": 0})
    # Inequalities, because PostgreSQL expects an equality to match so few that it reads all and sorts them.
    if (kind := filters.get("kind")) == "unreferenced":
        found = found.filter(LessThan(F("marks").bitand(BITS["referenced"]), 1))
        telling &= Q(referenced__lt=F("decisions"))
    elif kind:
        found = found.filter(GreaterThan(F("marks").bitand(BITS[KINDS[kind]]), 0))
        telling &= ~Q(**{KINDS[kind]: 0})

    cut = max(CUTS, key=lambda name: len(wanted.keys() & CUTS[name]))
    narrowed = {name: value for name, value in wanted.items() if name in CUTS[cut]}
    quarters = totals.filter(telling, cut=cut, **narrowed)
    if narrowed != wanted:
        days = Total.objects.filter(
            cut=EVERY_DIMENSION, span=DAY, start__gt=period.start - DAY, start__lt=end
        )
        quarters = quarters.alias(day=F("start") / DAY * DAY).filter(
            day__in=days.filter(telling, **wanted).values("start")
        )
    return found.filter(quarter__in=quarters.values("start"))
