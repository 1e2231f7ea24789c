"""Separate homes that share only PostgreSQL, Redis and their keys."""

import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from console import keys
from console.accounts.models import ApiKey
from console.actions import accounts
from models_registry.models import Check
from routing.ledger.models import Entry
from tests.support.actions import apply
from tests.support.install import Install, eventually
from tests.support.provider import Reply, answer, completion, error
from tests.support.rows import model, provider


@pytest.fixture
def start(tmp_path, postgres, redis, settings):
    """It does not wait, so that several machines meet the empty database at once."""
    shared = {keys.variable(name): key for name, key in settings.KEYS.items()}
    machines = []

    def machine(*arguments, **env):
        home = tmp_path / f"home{len(machines)}"
        made = Install(home, **shared | env, DATABASE_URL=postgres, REDIS_URL=redis.url)
        made.log = home.with_suffix(".log")
        with made.log.open("w") as log:
            command = [*made.command, *arguments]
            made.process = subprocess.Popen(
                command, env=made.env, stdout=log, stderr=log, start_new_session=True
            )
        machines.append(made)
        return made

    yield machine
    for each in machines:
        each.kill()


def reach(web):
    url = eventually(lambda: re.search(r"Pointsman is at (\S+),", web.log.read_text()), 120)[1]
    web.http = httpx2.Client(base_url=url, timeout=60, trust_env=False)
    eventually(lambda: readiness(web) == (200, {"status": "ready", "database": "ok", "redis": "ok"}))


def readiness(web):
    reply = web.http.get("/readyz")
    return reply.status_code, reply.json()


def served(reply):
    return reply.headers.get("x-pointsman-model")


def test_machines_share_everything_ride_out_a_restart_and_drain(
    start, using, postgres, postgres_server, upstream
):
    one, two = (start("web", "--port", "0", "--linger", "3") for _ in range(2))
    background = [start("worker"), start("scheduler")]
    reach(one), reach(two)
    stranger = start("web", "--port", "0", POINTSMAN_ENCRYPTION_KEY="")
    with using(postgres):
        admin, thrifty, hasty = (
            accounts.create_key("test", ApiKey(name=name, role="client_admin"))
            for name in ("admin", "thrifty", "hasty")
        )
        apply(
            providers=[provider(base_url=upstream.url)],
            models=[model("a"), model("b")],
            budgets=[{"key": "thrifty", "daily_usd": 0.0012}, {"key": "hasty", "requests_per_minute": 1}],
        )
    for web in (one, two):
        eventually(lambda web=web: served(web.chat(admin)) == "a")

    one.chat(admin, "b", routing={"conversation_id": "c"})
    assert served(two.chat(admin, routing={"conversation_id": "c"})) == "b"

    assert one.chat(hasty).is_success
    assert two.chat(hasty).json()["error"]["code"] == "rate_limit_exceeded"
    assert one.chat(thrifty, max_tokens=20).is_success
    assert two.chat(thrifty, max_tokens=20).json()["error"]["code"] == "budget_exceeded"

    upstream.scripts["a"] = error(429, headers={"Retry-After": "600"})
    one.chat(admin)
    upstream.scripts.clear()
    eventually(lambda: served(two.chat(admin)) == "b")

    assert two.api("/routing/settings", admin, "PATCH", json={"cache": {"enabled": True}}).is_success
    eventually(lambda: one.chat(admin, seed=1).headers.get("x-pointsman-cache") == "hit")
    eventually(lambda: two.chat(admin, seed=2).headers.get("x-pointsman-cache") == "hit")
    assert two.chat(admin, seed=1).headers["x-pointsman-cache"] == "hit"

    assert stranger.process.wait(120) == 1
    assert re.fullmatch(
        "Error: .*wrong keys.* Set POINTSMAN_ENCRYPTION_KEY as .*\n", stranger.log.read_text()
    )
    with using(postgres):
        eventually(Check.objects.exists, 120)  # the scheduler has prompted the worker

    postgres_server.stop()
    try:
        assert readiness(one) == (200, {"status": "ready", "database": "away", "redis": "ok"})
        meanwhile = one.chat(admin, seed=3)
    finally:
        postgres_server.start()
    assert two.decision(meanwhile, admin)["status"] == "ok"

    finish = threading.Event()
    upstream.reset()
    upstream.scripts["b"] = Reply([finish, *answer(completion(content="late")).parts])
    with ThreadPoolExecutor() as pool:
        last = pool.submit(one.chat, admin, "b", seed=4)
        eventually(lambda: upstream.calls)
        for each in (one, *background):
            each.process.send_signal(signal.SIGTERM)
        eventually(lambda: readiness(one)[1]["status"] == "draining")
        finish.set()
    assert [each.process.wait(60) for each in (one, *background)] == [0, 0, 0]
    with using(postgres):
        assert Entry.objects.get(id=last.result().headers["x-pointsman-decision"]).status == "ok"
