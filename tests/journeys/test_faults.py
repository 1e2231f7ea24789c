import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
import tomli_w

from tests.support.install import Install, eventually
from tests.support.provider import DONE, HANG, USAGE, Reply, answer, chunk, completion, error, frame, stream
from tests.support.rows import model, provider


@pytest.fixture
def key(install, upstream):
    models = [model("small", 1, 2), model("slow", 1, 2)]
    install.apply(tomli_w.dumps({"providers": [provider(base_url=upstream.url)], "models": models}))
    return install.key("client_admin")


def change(install, key, **fields):
    install.apply(tomli_w.dumps({"models": [{"provider": "local", "key": key, **fields}]}))


def test_a_sigkill_loses_no_answered_call_and_doubles_none(install, upstream, key):
    upstream.scripts["slow"] = Reply([HANG])
    answered = []

    def call_until_killed(name, streamed):
        with contextlib.suppress(httpx2.HTTPError):
            for _ in range(1000):
                answered.append(
                    install.chat(key, name, stream=streamed, max_tokens=10).headers["x-pointsman-decision"]
                )

    for kills in range(1, 4):
        install.start()
        with ThreadPoolExecutor(5) as pool:
            pool.submit(call_until_killed, "slow", False)
            eventually(lambda: upstream.called.count("slow") == kills)  # noqa: B023
            for streamed in (True, False, True, False):
                pool.submit(call_until_killed, "small", streamed)
            eventually(lambda: len(answered) >= 90 * kills)  # noqa: B023
            install.kill()

    install.start()
    eventually(lambda: len(list((install.home / "spool").glob("*.jsonl"))) == 1)
    report = install.api("/routing?limit=1000", key).json()
    records = {each["id"]: each for each in report["decisions"]}
    assert {records[decision_id]["status"] for decision_id in answered} == {"ok"}
    assert len(upstream.calls) <= report["totals"]["decisions"] == len(records)
    assert report["totals"]["cost_usd"] == pytest.approx(sum(each["cost_usd"] for each in records.values()))
    hung = [each for each in records.values() if each["chosen"] == "slow"]
    assert [(each["status"], each["cost_usd"] > 0.001) for each in hung] == [("aborted", True)] * 3


@pytest.mark.skipif(not Path("/proc").exists(), reason="it finds the writer through /proc")
def test_a_killed_writer_is_replaced(install, key):
    install.start()
    os.kill(eventually(lambda: install.child("writer")), signal.SIGKILL)
    assert install.decision(install.chat(key), key)["status"] == "ok"


def test_sigterm_lets_a_call_finish_and_stores_it(install, upstream, key):
    upstream.scripts["small"] = Reply([0.5, *answer(completion(content="late")).parts])
    install.start()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(install.chat, key, "small")
        eventually(lambda: upstream.calls)
        install.process.terminate()
        assert reply.result().is_success
    assert install.process.wait(45) == 0
    assert not list((install.home / "spool").glob("*.jsonl"))
    assert install.start().api("/routing", key).json()["totals"]["decisions"] == 1


def test_a_call_keeps_the_prices_that_it_began_with(install, upstream, key):
    repriced = threading.Event()
    upstream.scripts["small"] = stream(
        chunk(content="a"), repriced, frame({"choices": [], "usage": USAGE}), DONE
    )
    install.start()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(install.chat, key, "small", stream=True)
        eventually(lambda: upstream.calls)
        upstream.scripts.clear()
        change(install, "small", usd_per_mtok_in=1000)
        eventually(
            lambda: (
                install.chat(key, "small", routing={"max_cost_usd": 0.002}, max_tokens=9).status_code == 400
            )
        )
        repriced.set()
    assert install.decision(reply.result(), key)["cost_usd"] == 0.00014


def test_several_gateway_processes_need_redis(install):
    assert "REDIS_URL" in install.run("serve", "--workers", "2", check=False).stderr
    install.start()
    assert "already running" in install.run("serve", "--port", "0", check=False).stderr


def test_gateways_that_share_redis_share_conversations_and_obey_a_switch(install, key, redis, request):
    install.env["REDIS_URL"] = redis.url
    second = Install(install.home, REDIS_URL=redis.url)
    request.addfinalizer(second.kill)
    install.start("--workers", "2")
    second.start()

    conversation = {"routing": {"conversation_id": "c"}}
    assert install.chat(key).json()["model"] == "slow"
    install.chat(key, "small", **conversation)
    assert second.chat(key, **conversation).json()["model"] == "small"

    change(install, "small", enabled=False)
    for gateway in (install, second):
        eventually(lambda gateway=gateway: gateway.chat(key, "small").status_code == 404)
    redis.kill()
    assert second.chat(key, **conversation).is_success


@pytest.mark.parametrize("shared", [False, True])
def test_after_a_sigkill_the_enforced_spend_is_the_ledgers(install, upstream, key, shared, request):
    if shared:
        install.env["REDIS_URL"] = request.getfixturevalue("redis").url
    install.apply("[[budgets]]\ndaily_usd = 0.01")
    upstream.scripts["slow"] = Reply([HANG])
    install.start()
    assert install.chat(key, "small", max_tokens=20).is_success
    with ThreadPoolExecutor() as pool:
        pool.submit(install.chat, key, "slow", max_tokens=20)
        eventually(lambda: "slow" in upstream.called)
        install.kill()
    install.start()
    eventually(lambda: "$0.00126 is spent. This call" in install.chat(key, "small").text)
    assert install.api("/routing", key).json()["totals"]["cost_usd"] == pytest.approx(0.00126, abs=5e-6)


def test_while_redis_is_away_only_calls_without_a_limit_flow(install, key, redis):
    install.env["REDIS_URL"] = redis.url
    limited = install.key("caller")
    install.apply("[[budgets]]\nkey = 'caller'\ndaily_usd = 5")
    install.start()
    assert install.chat(limited).is_success
    redis.kill()
    assert install.chat(limited).json()["error"]["code"] == "limits_unavailable"
    assert install.chat(key).is_success


def test_the_scheduler_finds_a_provider_down_and_up_again(install, upstream, key):
    def health():
        return {row["health"] for row in install.api("/routing/signals", key).json()["models"]}

    install.apply("[routing]\nhealth_check_seconds = 2")
    upstream.listing = error(503)
    install.start()
    eventually(lambda: health() == {"down"}, 60)
    upstream.listing = ["small"]
    eventually(lambda: "down" not in health(), 60)
    assert upstream.calls == []
