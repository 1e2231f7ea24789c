import time
from collections import Counter
from datetime import date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from routing.ledger import load, queries, search, spool, writer
from routing.ledger.measures import Measures, Place, measures_of, place_of
from routing.ledger.models import Entry, Total
from routing.ledger.queries import Period
from routing.ledger.rollups import add_totals
from routing.ledger.waterfall import Waterfall
from routing.scoring.snapshot import Conditions, Policy
from tests.support import traffic
from tests.support.actions import apply
from tests.support.scoring import NOW, model, score, snapshot

pytestmark = pytest.mark.django_db

MODELS = [model(key, price, provider=f"p{price % 2}") for key, price in (("a", 1), ("b", 2), ("c", 9))]
SCORES = {key: replace(score(), stale_at=2 * NOW) for key in "ab"}
KNOWN = snapshot(
    MODELS, SCORES, [Policy(Conditions(key="app-0"), max_mode="shadow")], mode="on", default_bar=0.8
)
# Clocks go forward in Europe on its third day, and back on Lord Howe Island, by half an hour, on its last.
FIRST_DAY, DAYS = date(2027, 3, 26), 10
START = Period(FIRST_DAY, FIRST_DAY).start
ZONES = ["UTC", "Asia/Kolkata", "Asia/Kathmandu", "Europe/Paris", "Australia/Lord_Howe", "Pacific/Pago_Pago"]
seeded = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


def some_traffic(seed, count=300, start=START, days=DAYS):
    rng = Random(seed)
    return [traffic.record(KNOWN, rng, start + rng.random() * days * 86_400) for _ in range(count)]


@pytest.fixture
def records():
    made = some_traffic(0, 1500)
    for first in range(0, len(made), 400):  # overlapping, as after a crash of the writer
        traffic.store(made[first : first + 500])
    return made


@st.composite
def periods(draw):
    since, until = sorted(draw(st.lists(st.integers(0, DAYS), min_size=2, max_size=2)))
    return Period(
        FIRST_DAY + timedelta(since), FIRST_DAY + timedelta(until), ZoneInfo(draw(st.sampled_from(ZONES)))
    )


def within(period, records):
    return [
        each
        for each in records
        if period.since <= datetime.fromtimestamp(each.at, period.zone).date() <= period.until
    ]


def added_up(records):
    sums = Counter()
    for each in records:
        sums.update(measures_of(each)._asdict())
    return sums


@seeded
@given(periods(), st.sampled_from(search.DIMENSIONS))
def test_roll_ups_equal_the_raw_rows_in_any_time_zone(records, period, dimension):
    raw = within(period, records)
    totals = queries.totals(period)
    assert totals == added_up(raw)
    assert (totals["cost"], totals["saving"]) == (
        sum(each.cost for each in raw),
        sum(each.saving or 0 for each in raw),
    )
    for value, sums in queries.breakdown(period, dimension).items():
        sums.pop("shifted")
        assert sums == added_up(each for each in raw if getattr(place_of(each), dimension) == value)
    days = [period.since + timedelta(number) for number in range(period.days)]
    by_day = queries.by_day(period, "cost")
    singles = [queries.totals(Period(day, day, period.zone))["cost"] for day in days]
    assert ([by_day[day]["cost"] for day in days], sum(singles)) == (singles, totals["cost"])


def test_each_provider_is_billed_for_its_own_attempts(records):
    billed = Counter()
    for attempt in (attempt for each in records for attempt in each.attempts + each.errands):
        billed[attempt.model.partition("/")[0]] += attempt.cost
    groups = queries.breakdown(Period(FIRST_DAY, FIRST_DAY + timedelta(DAYS)), "provider")
    assert Counter({name: sums["cost"] + sums["shifted"] for name, sums in groups.items()}) == billed
    assert groups["p0"]["shifted"]


def test_totals_can_outgrow_the_databases_integers():
    add_totals(
        (START + day * 86_400, Place(), Measures(cost=2**62 + 1, saving=-(2**62) - 1)) for day in range(4)
    )
    totals = queries.totals(Period(FIRST_DAY, FIRST_DAY + timedelta(DAYS)))
    assert totals["cost"] == -totals["saving"] == 2**64 + 4


def test_the_waterfalls_bars_add_up_and_each_is_what_it_says(records):
    bars = Waterfall.of(queries.totals(Period(FIRST_DAY, FIRST_DAY + timedelta(DAYS))))
    referenced = [each for each in records if each.reference_cost is not None]
    assert all(bars) and len(referenced) < len(records)
    assert sum(bars[:-1]) == bars.spend == sum(each.cost for each in referenced)
    answered = [each for each in referenced if each.attempts]
    first_answers = [
        next((a for a in each.attempts if a.status == "ok"), each.attempts[-1]) for each in answered
    ]
    assert bars.routing == sum(a.cost for a in first_answers) - sum(each.reference_cost for each in answered)


@seeded
@given(
    periods(),
    st.fixed_dictionaries(
        {},
        optional={
            "task_class": st.sampled_from(["extraction", "-"]),
            "model": st.sampled_from("ac"),
            "key": st.just("app-1"),
            "status": st.sampled_from(list(search.STATUSES)),
        },
    ),
)
def test_paging_through_a_search_gives_each_match_once_the_newest_first(records, period, filters):
    def matches(record):
        facts = place_of(record)._asdict() | {"status": record.status}
        return all((facts[name] or "-") == value for name, value in filters.items())

    found = []
    while page := search.entries(period, filters, found[-1] if found else "").values_list("id", flat=True)[
        :70
    ]:
        found += page
    assert found == sorted((each.id for each in within(period, records) if matches(each)), reverse=True)


def test_each_kind_of_call_leads_to_as_many_entries_as_its_figure(records):
    period = Period(FIRST_DAY, FIRST_DAY + timedelta(DAYS))
    totals = queries.totals(period)
    for kind in ("routed", "changed", "escalated", "cached", "shadow_changed", "referenced"):
        assert search.entries(period, {"kind": kind}).count() == totals[kind] > 0
    assert search.entries(period, {"kind": "unreferenced"}).count() == len(records) - totals["referenced"]


def test_emptied_totals_are_added_up_again(records):
    period = Period(FIRST_DAY, FIRST_DAY + timedelta(DAYS))
    before = queries.totals(period)
    Total.objects.all().delete()
    Entry.objects.update(quarter=0, marks=0)
    load.roll_up_if_missing()
    assert (queries.totals(period), search.entries(period, {"kind": "cached"}).count()) == (
        before,
        before["cached"],
    )


def test_retention_removes_old_detail_keeps_the_totals_and_doubles_nothing(tmp_path):
    made = sorted(some_traffic(1, 200, time.time() - 10 * 86_400), key=lambda each: each.at)
    out = spool.Spool(tmp_path)
    for each in made:
        page = out.hold()
        page.append(replace(each, open=False))
        page.release()
    writer.Writer(tmp_path).drain()
    before = queries.totals(Period.of())
    apply(routing={"retention_days": 3})
    for _ in range(2):  # a restarted writer reads the live file again
        writer.Writer(tmp_path).drain()
    out.close()
    writer.Writer(tmp_path).drain()
    assert (queries.totals(Period.of()), before["decisions"]) == (before, 200)
    assert 0 < Entry.objects.count() == sum(each.at > time.time() - 3 * 86_400 for each in made) < 200
