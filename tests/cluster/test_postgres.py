"""What the apps take for granted on SQLite holds on PostgreSQL."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from msgspec.structs import replace

from benchmark.models import Run
from benchmark.runs import lifecycle
from console import databases, locks
from console.accounts.models import Change
from console.cli.base import migrate
from models_registry.models import Revision
from routing.ledger import outcomes, queries, rollups, search
from routing.ledger.measures import Measures, Place
from routing.ledger.queries import Period
from tests.support import traffic
from tests.support.install import eventually
from tests.support.scoring import model, snapshot


@pytest.fixture(scope="module")
def template():
    return []


@pytest.fixture
def url(using, postgres_server, template, monkeypatch):
    """Of a migrated database, which the test's own thread is using."""
    if not template:
        template.append(postgres_server.create())
        with using(template[0]):
            call_command("migrate", verbosity=0)
    url = postgres_server.create(copy_of=template[0])
    with using(url):
        monkeypatch.setitem(connections.settings, "default", connection.settings_dict)
        yield url
    postgres_server.drop(url)


def at_once(*jobs):
    def alone(job):
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(alone, jobs))


def calls(count):
    known, rng = snapshot([model("a"), model("b")]), Random(1)
    return [traffic.record(known, rng, time.time()) for _ in range(count)]


def test_writers_and_outcomes_at_once_count_everything_once(url):
    made = calls(60)
    answered = [each.id for each in made if each.status == "ok"][:10]
    writers = [
        lambda step=step: [traffic.store(made[at : at + step]) for at in range(0, 60, step)]
        for step in (7, 20)
    ]
    reporters = [lambda: [outcomes.report(each, "", True) for each in answered]] * 2
    at_once(*writers, *reporters, outcomes.take_up_early_ones)
    outcomes.take_up_early_ones()
    sums = queries.totals(Period.of())
    assert (sums["decisions"], sums["cost"], sums["reports"]) == (60, sum(each.cost for each in made), 10)


def test_of_several_workers_one_gets_a_run(url):
    runs = [Run.objects.create(terms={}, estimate=0) for _ in range(2)]
    claims = at_once(*(lambda run=run: lifecycle.claim(run.pk) for run in runs * 3))
    assert len(list(filter(None, claims))) == 1


def test_a_lone_write_waits_for_an_open_transaction(url):
    def waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    with ThreadPoolExecutor() as pool, transaction.atomic():
        pool.submit(at_once, Revision.bump)
        eventually(waiting)
        assert Revision.current() == 0
    assert Revision.current() == 1


def test_columns_hold_what_they_would_on_sqlite(url):
    awkward = {"zebra": "\0\ud800", "a": 1e20}
    for actor in ("b", "B", "a" * 400):
        Change.objects.create(actor=actor, before=awkward, after={})
    assert [each.actor[0] for each in Change.objects.order_by("actor")] == ["B", "a", "b"]
    assert repr(Change.objects.first().before) == repr(awkward)
    assert Run.objects.get(calls=Run.objects.create(terms={}, estimate=0, calls=2**40).calls)


def test_neither_a_nul_nor_an_absurd_cost_stops_the_ledger(url):
    [made] = calls(1)
    for _ in range(2):
        rollups.add_totals([(made.at, Place(), Measures(cost=2**62))])
    traffic.store([replace(made, request=replace(made.request, agent="a\0b"))])
    [found] = queries.records(search.entries(Period.of(), {"agent": "a\0b"}))
    assert (found.request.agent, queries.totals(Period.of())["cost"]) == ("a\0b", 2**63 - 1)


def test_a_lock_holds_across_homes_and_comes_back_after_a_break(url, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "RENEW_SECONDS", 0.05)
    with locks.held(locks.SERVING, shared=True):
        settings.HOME = tmp_path
        with locks.held(locks.SERVING, shared=True):
            pass
        assert locks.is_held(locks.SERVING)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pid, 9000) FROM pg_locks WHERE locktype = 'advisory'")
        eventually(lambda: locks.is_held(locks.SERVING))
    assert not locks.is_held(locks.SERVING)


def test_another_programs_database_is_left_alone(using, postgres, monkeypatch):
    with using(postgres), connection.cursor() as cursor:
        monkeypatch.setitem(connections.settings, "default", connection.settings_dict)
        MigrationRecorder(connection).record_applied("accounts", "0001_initial")
        cursor.execute("CREATE TABLE accounts_user (id int); CREATE TABLE shop_order (id int)")
        with pytest.raises(ValidationError, match="another program's tables, such as shop_order"):
            migrate()
        assert len(connection.introspection.table_names()) == 3


def test_a_table_may_be_added_to_pointsmans_database(url):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE report (id int)")
    migrate()
    assert "report" in connection.introspection.table_names()


CUT_IN_TWO = ["hush/rest@h/0", "12/hush@h/0", "p@hush/x@h/0", "12/a?hush@h/0", "hush/0"]


@pytest.mark.parametrize(
    ("read", "text"),
    [
        *((databases.postgres, f"postgres://u:{end}") for end in ("hush@h", "hush%@h/d?x", "hush%ff@h/d")),
        *((databases.postgres, f"postgres://u:{end}") for end in ("p@hush@h/d", *CUT_IN_TWO)),
        *((databases.checked_redis, f"redis://:{end}") for end in ("12#hush@h", "[hush]@h", *CUT_IN_TWO)),
        *((read, "mysql://u:hush@h/d") for read in (databases.postgres, databases.checked_redis)),
    ],
)
def test_a_bad_address_is_refused_without_its_password(read, text):
    with pytest.raises(ImproperlyConfigured, match=r"must look like .* Percent-encode") as refusal:
        read(text)
    assert "hush" not in "".join(traceback.format_exception(refusal.value, limit=0))


def test_unusual_addresses_are_taken():
    given = databases.postgres("postgresql://:p%40s%2F@a:1,[::1]:2/d?user=me@corp")
    assert (given["USER"], given["PASSWORD"], given["PORT"]) == ("me@corp", "p@s/", "1,2")
    for text in ("rediss://u:p@s%2F@[::1]:1/2", "unix:///run/redis.sock?db=1&password=a@b"):
        assert databases.checked_redis(text) == text
