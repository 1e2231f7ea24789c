"""How the writers of several machines keep Redis in step with the ledger."""

import time
from random import Random

import pytest
from django.db import OperationalError
from redis import Redis

from routing.execution import redis_meter
from routing.execution.redis_meter import HELD, HOLDS, SPENT, Copier, Drained
from routing.ledger import sharing, spools, writer
from routing.ledger.models import SpoolMark
from routing.ledger.sharing import SharingWriter
from routing.ledger.spool import Spool
from tests.support import traffic
from tests.support.scoring import model, snapshot


@pytest.fixture
def client(redis):
    with Redis.from_url(redis.url, decode_responses=True) as client:
        yield client


@pytest.fixture
def machines(db, redis, client, tmp_path, monkeypatch):
    """Redis has just lost its data, and the second has a call that is only in its spool."""
    monkeypatch.setattr(redis_meter, "RECOVERY_SECONDS", -60)
    open_spools = [Spool(tmp_path / name) for name in "ab"]
    writers = [SharingWriter(tmp_path / name, redis.url) for name in "ab"]
    for each in writers:
        each.drain()
    call = traffic.record(snapshot([model("a")]), Random(1), time.time())
    (page := open_spools[1].hold()).append(call)
    page.release()
    client.flushall()
    yield *writers, call
    for each in open_spools:
        each.close()


def reopens(machine):
    machine.drain()
    return machine.shared


def fall_silent():
    SpoolMark.objects.update(noted_at=time.time() - spools.SILENT_SECONDS)


def test_budgets_reopen_once_every_machine_has_stored_its_spool(machines, client, redis, tmp_path):
    first, second, call = machines
    assert not reopens(first) and not reopens(SharingWriter(tmp_path / "new", redis.url))
    assert not client.exists(SPENT)
    assert reopens(second) and call.cost and str(call.cost) in client.hvals(SPENT)


def test_a_machine_that_has_gone_is_named_and_then_given_up(machines, redis, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sharing, "PATIENCE_SECONDS", 0)
    SpoolMark.objects.update(machine="web-2")
    first = SharingWriter(tmp_path / "a", redis.url)
    first.drain_until_shared()
    assert not first.shared and "web-2" in caplog.text
    fall_silent()
    assert reopens(first)


def test_a_machine_that_could_not_reach_the_database_is_awaited(machines, monkeypatch):
    def away(_):
        raise OperationalError

    first, second, _ = machines
    with monkeypatch.context() as outage, pytest.raises(OperationalError):
        outage.setattr(writer, "load", away)
        second.drain()
    fall_silent()
    assert not reopens(first) and reopens(second)


def test_a_starting_server_waits_until_budgets_are_open(machines, monkeypatch):
    first, second, _ = machines
    monkeypatch.setattr(time, "sleep", lambda _: second.drain())
    first.drain_until_shared()
    assert first.shared


@pytest.mark.parametrize("stored", [True, False])
def test_a_backlog_goes_in_one_round_and_a_lost_machines_costs_one_batch(redis, client, monkeypatch, stored):
    def stored_among(ids):
        asked.append(len(ids))
        return ids if stored else []

    monkeypatch.setattr(redis_meter, "BATCH", 100)
    client.hset(HOLDS, mapping=dict.fromkeys(range(2000), "1 app"))
    client.hset(HELD, mapping={"app": 2000, "": 2000})
    asked, left = [], 0 if stored else 2000
    assert Copier(redis.url, stored_among, lambda: {("app", "today"): 7}).copy(Drained())
    assert (client.hlen(HOLDS), client.hget(HELD, "app")) == (left, str(left))
    assert client.hget(SPENT, "today app") == "7" and max(asked) < 200 and (stored or len(asked) == 1)
