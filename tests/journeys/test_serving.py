import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomli_w

from tests.faults.load import head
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


def test_calls_that_outlast_the_drain_are_told_why_they_end(install, upstream, key):
    upstream.scripts["small"] = lambda body: (
        stream(chunk(content="a"), HANG) if body["stream"] else Reply([HANG])
    )
    hasty = "from console import cli, connection; connection.DRAIN_SECONDS = 0.2; cli.main()"
    server = Install(install.home, (sys.executable, "-c", hasty)).start()
    try:
        with (
            ThreadPoolExecutor() as pool,
            socket.create_connection(("127.0.0.1", server.http.base_url.port)) as stalled,
        ):
            stalled.sendall(head("/sign-in/", Content_Length=9))
            whole, streamed = (pool.submit(server.chat, key, "small", stream=each) for each in (False, True))
            eventually(lambda: len(upstream.calls) == 2)
            server.process.terminate()
            assert server.process.wait(45) == 0 and "Traceback" not in server.log.read_text()
        assert (whole.result().status_code, whole.result().json()["error"]["code"]) == (503, "stopping")
        assert '"code":"stopping"' in streamed.result().text
    finally:
        server.kill()
    assert install.start().api("/routing", key).json()["totals"]["failed"] == 2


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
