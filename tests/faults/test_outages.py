import signal
from contextlib import contextmanager

import pytest
from redis import Redis

from routing.execution import redis_meter
from routing.execution.redis_store import TIMEOUT_SECONDS
from routing.ledger.sharing import SharingWriter
from tests.faults.load import WAIT_SECONDS
from tests.faults.sizes import CALLERS, on_both, on_shared
from tests.support.install import eventually
from tests.support.provider import HANG, Reply
from tests.support.rig import refusal

HANGING = 10


@contextmanager
def without_database(site):
    if not site.env["DATABASE_URL"]:
        with site.database() as database:
            database.execute("BEGIN EXCLUSIVE")
            yield
        return
    site.postgres.stop()
    try:
        error = site.api("/routing", site.admin)
        assert (error.status_code, error.json()["error"]["code"]) == (503, "database_unavailable")
        yield
    finally:
        site.postgres.start()


def set_mode(site, mode):
    assert site.api("/routing/settings", site.admin, "PATCH", json={"mode": mode}).is_success
    eventually(lambda: site.decision(site.chat(site.admin, "small"), site.admin)["mode"] == mode)


@on_both
def test_the_database_is_away(site, load):
    free = load.add(next(site.free_keys))
    load.see(free, "ok")
    with without_database(site):
        capped = load.add(next(site.capped_keys))
        load.flow_through_outage(free)
        load.see(capped, "budget_exceeded")
    load.audit(capped)
    load.audit(free)
    assert set(load.outcomes(free)) == {"ok"} and set(load.outcomes(capped)) == {"ok", "budget_exceeded"}
    set_mode(site, "shadow")
    set_mode(site, "off")


@contextmanager
def stopped(redis):
    redis.stop()
    try:
        yield
    finally:
        redis.start()


@contextmanager
def hung(redis):
    redis.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        redis.process.send_signal(signal.SIGCONT)


@on_shared
@pytest.mark.parametrize("away", [stopped, hung])
def test_redis_is_away(site, load, away):
    """One that was stopped comes back empty, with a third of the budget reserved by calls in flight."""
    free, capped = load.add(next(site.free_keys)), next(site.capped_keys)
    load.hang(capped, HANGING)
    load.see(load.add(capped), "ok", 5)
    with away(site.redis):
        load.see(capped, "limits_unavailable")
        since = len(load.results[free])
        load.flow_through_outage(free)
        assert sum(each.seconds >= TIMEOUT_SECONDS for each in load.results[free][since:]) <= 2 * CALLERS
    load.audit(capped, HANGING)
    load.audit(free)
    assert set(load.outcomes(free)) == {"ok"}


@on_shared
@pytest.mark.parametrize("to", ["nothing", "a snapshot"])
def test_redis_goes_back(site, load, to):
    """Under a budget that is used up, so that any call let in is one too many."""
    capped, snapshot = next(site.capped_keys), site.redis.folder / "dump.rdb"
    site.redis.do("SAVE")
    try:
        load.hang(capped, HANGING)
        load.see(load.add(capped), "budget_exceeded", 1)
        if to == "nothing":
            site.redis.do("FLUSHALL")
        else:
            site.redis.stop()
            site.redis.start()
    finally:
        snapshot.unlink(missing_ok=True)
    load.audit(capped, HANGING)


@on_shared
def test_the_worker_takes_jobs_again_once_redis_is_back(site):
    with stopped(site.redis):
        pass
    site.sql("DELETE FROM models_registry_check")
    assert site.api("/routing/settings", site.admin, "PATCH", json={"health_check_seconds": 600}).is_success
    eventually(lambda: site.sql("SELECT 1 FROM models_registry_check"), WAIT_SECONDS)
    assert site.api("/routing/settings", site.admin, "PATCH", json={"health_check_seconds": 0}).is_success


@pytest.mark.parametrize("rig", ["redis"], indirect=True)
def test_a_budget_admits_nothing_until_the_calls_in_flight_are_put_back(rig, upstream, monkeypatch, tmp_path):
    """One step at a time, with room for one call."""
    monkeypatch.setattr(redis_meter, "FIRST_COPY_WAITS", [0])
    writer = SharingWriter(tmp_path / "spool", rig.redis.url)

    def after_a_round():
        writer.drain()
        return refusal(rig.call("small", max_tokens=20))

    rig.apply(budgets=[{"key": "app", "monthly_usd": 0.003}])
    upstream.scripts["mid"] = Reply([HANG])
    in_flight = rig.begin("mid", max_tokens=20)
    eventually(lambda: upstream.calls)
    assert after_a_round() == (429, "budget_exceeded")
    with Redis.from_url(rig.redis.url) as client:
        client.flushall()
    assert after_a_round() == (503, "limits_unavailable")
    monkeypatch.setattr(redis_meter, "RECOVERY_SECONDS", -1)
    assert after_a_round() == (429, "budget_exceeded")

    rig.redis.kill()
    assert refusal(rig.call("small", max_tokens=20)) == (503, "limits_unavailable")
    assert rig.call("small", key=rig.admin, routing={"conversation_id": "c"}).is_success
    in_flight.cancel()
