"""What the pages and the REST API ask of the ledger."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from django.db.models import F, Q, QuerySet, Sum
from msgspec.structs import replace

from models_registry.money import Pico
from routing.execution.limits import label
from routing.ledger.measures import MILLION, Measures
from routing.ledger.models import CUTS, DAY, QUARTER_HOUR, Entry, ObservedDay, Total
from routing.ledger.record import Reader, Record, first_id_at, read
from routing.ledger.rollups import floored
from routing.models import RoutingSettings
from routing.scoring.snapshot import WORKSPACE

DEFAULT_DAYS = 30
HALF = 2**32
WEEK = 7 * DAY
IDS_A_QUERY = 900  # an older SQLite takes 999 parameters
CALLS = ("decisions",)

Sums = Counter[str]  # by the names of `Measures`


@dataclass(frozen=True)
class Period:
    """Whole days, both included."""

    since: date
    until: date
    zone: tzinfo = UTC

    @classmethod
    def of(cls, since: date | None = None, until: date | None = None) -> Period:
        """In the workspace's time zone. By default, the last 30 days."""
        zone = RoutingSettings.load().options.zone
        return cls.ending(until or datetime.now(zone).date(), since, zone)

    @classmethod
    def ending(cls, until: date, since: date | None, zone: tzinfo) -> Period:
        return cls(since or date.fromordinal(max(until.toordinal() - DEFAULT_DAYS + 1, 1)), until, zone)

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1

    @property
    def ever(self) -> Period:
        return Period(date(2000, 1, 1), datetime.now(self.zone).date(), self.zone)

    @property
    def start(self) -> int:
        return int(datetime.combine(self.since, time.min, self.zone).timestamp())

    @property
    def end(self) -> int:
        return round(datetime.combine(self.until, time.max, self.zone).timestamp())


def grouped(
    period: Period, *dimensions: str, measures: tuple[str, ...] = Measures._fields, only: Q | None = None
) -> dict[tuple[str, ...], Sums]:
    cut = next(name for name, kept in CUTS.items() if set(dimensions) <= set(kept))
    start, end = period.start, period.end
    first_day = min(-floored(-start, DAY), end)
    last_day = max(floored(end, DAY), first_day)
    spans = Q()
    for span, since, until in (
        (QUARTER_HOUR, start, first_day),
        (DAY, first_day, last_day),
        (QUARTER_HOUR, last_day, end),
    ):
        spans |= Q(cut=cut, span=span, start__gte=since, start__lt=until)
    # Money is added up in two halves, because picodollars can outgrow the database's integers.
    money = [name for name in measures if name.endswith(("cost", "saving", "shifted"))]
    sums = {f"sum_{name}": Sum(F(name) % HALF if name in money else name) for name in measures}
    highs = {f"high_{name}": Sum(F(name) / HALF) for name in money}
    rows = Total.objects.filter(spans, only or Q()).values_list("cut", *dimensions)
    groups: dict[tuple[str, ...], Sums] = defaultdict(Counter)
    for _, *row in rows.annotate(**sums, **highs):
        group, figures = groups[tuple(row[: len(dimensions)])], map(int, row[len(dimensions) :])
        group.update(dict(zip(measures, figures, strict=False)))
        group.update({name: high * HALF for name, high in zip(money, figures, strict=True)})
    return groups


def breakdown(
    period: Period, dimension: str, measures: tuple[str, ...] = Measures._fields
) -> dict[str, Sums]:
    """The totals for each value of a dimension, the busiest first."""
    groups = sorted(
        grouped(period, dimension, measures=measures).items(),
        key=lambda group: (-group[1]["decisions"], group[0]),
    )
    return {value: sums for (value,), sums in groups}


def totals(period: Period) -> Sums:
    return grouped(period)[()]


def by_day(period: Period, *measures: str) -> dict[date, Sums]:
    """Only the days that had calls."""
    rows = Total.objects.filter(cut="all", span=QUARTER_HOUR, start__gte=period.start, start__lt=period.end)
    quarters = rows.order_by("start").values_list("start", *measures)
    days = groupby(quarters, key=lambda row: datetime.fromtimestamp(row[0], period.zone).date())
    sums: dict[date, Sums] = defaultdict(Counter)
    for day, its_quarters in days:
        _, *columns = zip(*its_quarters, strict=True)
        sums[day].update(dict(zip(measures, map(sum, columns), strict=True)))
    return sums


def mean(sums: Sums, measure: str) -> float | None:
    """Of `quality` or `bar`, over the calls that had both."""
    return round(sums[measure] / sums["graded"] / MILLION, 6) if sums["graded"] else None


def records(entries: QuerySet[Entry], reader: Reader = read) -> list[Record]:
    return [
        replace(reader(text), passed=passed) for text, passed in entries.values_list("record_json", "passed")
    ]


def find(decision_id: str) -> Record | None:
    return next(iter(records(Entry.objects.filter(id=decision_id))), None) if decision_id.isalnum() else None


def stored_among(decision_ids: list[str]) -> list[str]:
    ids = Entry.objects.values_list("id", flat=True)
    batches = (decision_ids[at : at + IDS_A_QUERY] for at in range(0, len(decision_ids), IDS_A_QUERY))
    return [*ids.filter(id__in=batch) for batch in batches]


def needing_no_hold(decision_ids: list[str]) -> list[str]:
    """Those that the ledger has, and those of a lost machine once no budget's window reaches them."""
    month = (datetime.now(UTC) - timedelta(1)).replace(day=1, hour=0, minute=0, second=0)
    first = first_id_at(month.timestamp())
    return list({*stored_among(decision_ids), *(each for each in decision_ids if each < first)})


def requests_by_class() -> dict[str, Counter[str]]:
    """For each task class, how many calls have lately named each model; the blank name is `auto`."""
    requests: dict[str, Counter[str]] = defaultdict(Counter)
    for (task_class, requested), sums in grouped(
        Period.of(), "task_class", "requested", measures=CALLS
    ).items():
        requests[task_class][requested] = sums["decisions"]
    return requests


def verdicts() -> dict[str, dict[str, Sums]]:
    """Callers' recent reports and passes, by task class and then by the ID of the model that answered."""
    found: dict[str, dict[str, Sums]] = defaultdict(dict)
    groups = grouped(Period.of(), "task_class", "provider", "model", measures=("reports", "passes"))
    for (task_class, provider, key), sums in groups.items():
        found[task_class][f"{provider}/{key}"] = sums
    return found


def keys_that_named(model_id: str) -> dict[str, int]:
    """How many calls each key has made to a model by name lately."""
    groups = grouped(Period.of(), "key", "requested", measures=CALLS)
    return {key: sums["decisions"] for (key, requested), sums in groups.items() if requested == model_id}


def spend(day: date, measure: str = "cost") -> dict[tuple[str, str], Pico]:
    """Of each key and the workspace, on a day in UTC and in its month, as budgets name them."""
    spent: dict[tuple[str, str], Pico] = defaultdict(int)
    for window, since in (("day", day), ("month", day.replace(day=1))):
        for (key,), sums in grouped(Period(since, day), "key", measures=(measure,)).items():
            for scope in {key, WORKSPACE}:
                spent[scope, label(window, day)] += sums[measure]
    return spent


def spend_since_yesterday() -> dict[tuple[str, str], Pico]:
    """What a meter needs, since calls can outlast their day."""
    today = datetime.now(UTC).date()
    return spend(today - timedelta(1)) | spend(today)


class Move(NamedTuple):
    model: str
    instead: str
    calls: int
    cost_change: Pico
    same_answers: int


def observed(mechanism: str) -> list[Move]:
    """What it would have done in the last seven days, the commonest first."""
    days = ObservedDay.objects.filter(mechanism=mechanism, start__gt=datetime.now(UTC).timestamp() - WEEK)
    rows = days.values_list("model", "instead").annotate(*(Sum(name) for name in Move._fields[2:]))
    return sorted(map(Move._make, rows), key=lambda move: (-move.calls, move.model, move.instead))
