"""What the pages and the REST API ask of the ledger."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from django.db.models import Sum
from django.utils import timezone

from routing.ledger.models import MEASURES, DailyTotal, Entry
from routing.ledger.record import Reader, Record, first_id_at, read
from routing.snapshot import midnight

DEFAULT_DAYS = 30


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, both included."""

    since: date
    until: date

    @classmethod
    def of(cls, since: date | None = None, until: date | None = None) -> "Period":
        until = until or timezone.now().date()
        return cls(since or date.fromordinal(max(until.toordinal() - DEFAULT_DAYS + 1, 1)), until)


def breakdown(period: Period, dimension: str) -> dict[str, Counter[str]]:
    """The totals for each value of a dimension, the busiest first."""
    days = DailyTotal.objects.filter(day__range=(period.since, period.until))
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    # Days are added up here, because a long period's picodollars can outgrow the database's integers.
    for _, value, *sums in days.values_list("day", dimension).annotate(*(Sum(name) for name in MEASURES)):
        groups[value].update(dict(zip(MEASURES, map(int, sums), strict=True)))
    return dict(sorted(groups.items(), key=lambda group: (-group[1]["decisions"], group[0])))


def totals(period: Period) -> Counter[str]:
    total: Counter[str] = Counter()
    for group in breakdown(period, "mode").values():
        total.update(group)
    return total


def recent(limit: int, before: str = "", period: Period | None = None, reader: Reader = read) -> list[Record]:
    entries = Entry.objects.order_by("-id")
    if before:
        entries = entries.filter(id__lt=before)
    if period:
        start, end = midnight(period.since), midnight(period.until) + 86_400
        entries = entries.filter(id__gte=first_id_at(start), id__lt=first_id_at(end))
    return [reader(text) for text in entries.values_list("record_json", flat=True)[:limit]]


def find(decision_id: str) -> Record | None:
    entry = Entry.objects.filter(id=decision_id).first() if decision_id.isalnum() else None
    return read(entry.record_json) if entry else None


def requests_by_class() -> dict[str, Counter[str]]:
    """For each task class, how many calls have lately named each model; the blank name is `auto`."""
    days = DailyTotal.objects.filter(day__gte=Period.of().since)
    requests: dict[str, Counter[str]] = defaultdict(Counter)
    for task_class, requested, calls in days.values_list("task_class", "requested").annotate(
        Sum("decisions")
    ):
        requests[task_class][requested] = calls
    return requests


def keys_that_named(model_id: str) -> dict[str, int]:
    """How many calls each key has made to a model by name lately."""
    days = DailyTotal.objects.filter(day__gte=Period.of().since, requested=model_id)
    return dict(days.values_list("key").annotate(Sum("decisions")))
