"""The client against servers that are slow or broken. A stall lasts until its test has had its answer."""

import asyncio
import json
import os
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pointsman_client import AsyncClient, Client, Usage, courier

from tests.support.install import eventually, free_port

GOOD = {
    **{"id": "a" * 24, "mode": "on", "status": "advised", "reason": "cheapest_proven", "sentence": "Cheap."},
    **{"keep_own_model": False, "provider": "local", "model_id": "small", "fallbacks": []},
}
BRIEF, PATIENT = 0.05, 30


def reply(body, status=200, extra=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{extra}\r\n".encode() + body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        self.rfile.read(int(self.headers["Content-Length"]))
        server.callers.append(self.client_address)
        self.close_connection = server.hangs_up
        with suppress(OSError):
            self.wfile.write(server.start)
            while server.drip is not None and not server.over.wait(0.005):
                self.wfile.write(server.drip)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.start, server.drip, server.hangs_up = reply(GOOD), None, False
        server.callers, server.over = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


class Awaited:
    def __init__(self, *arguments, **options):
        self._client = AsyncClient(*arguments, **options)

    def __getattr__(self, name):
        return lambda *arguments, **fields: asyncio.run(getattr(self._client, name)(*arguments, **fields))


@pytest.fixture(params=[Client, Awaited])
def connect(request):
    return lambda url, timeout=PATIENT: request.param(url, "pm_key", timeout=timeout)


def busy():
    return [each for each in threading.enumerate() if each.name == "pointsman"]


@pytest.mark.parametrize(
    ("start", "drip"),
    [(b"", b""), (b"HTTP/1.1 200 OK\r\nX: ", b"x"), (reply(b" " * 10**5)[:100], b" ")],
    ids=["silence", "dripped headers", "dripped body"],
)
def test_it_gives_up_on_a_slow_server_and_frees_its_thread(server, connect, caplog, start, drip):
    server.start, server.drip, server.hangs_up = start, drip, True
    router = connect(server.url, BRIEF)
    assert router.choose() is None
    eventually(lambda: not busy())
    assert "TimeoutError" in caplog.text
    assert router.report("a", passed=True) is False


def test_it_gives_up_on_a_slow_resolver_and_its_threads_are_bounded(server, connect, monkeypatch):
    def stall(*arguments):
        stalled.append(arguments)
        server.over.wait()
        raise socket.gaierror

    stalled = []
    monkeypatch.setattr(socket, "getaddrinfo", stall)
    monkeypatch.setattr(courier, "MOST_IN_FLIGHT", 2)
    router = connect(server.url, 0.2)
    assert [router.choose() for _ in range(5)] == [None] * 5
    assert len(stalled) == 2
    server.over.set()
    eventually(lambda: not busy())
    monkeypatch.undo()
    eventually(router.choose)


def test_a_broken_answer_is_no_answer(server, connect):
    router, server.hangs_up = connect(server.url), True
    changes = [
        {"model_id": None},
        {"provider": 7},
        {"fallbacks": None},
        {"mode": "shadow"},
        {"keep_own_model": 1},
    ]
    broken = [
        *(b"", b"\xff\x00 nonsense", reply(GOOD)[:-9], reply(b"<html>"), reply([]), reply({})),
        *(reply(GOOD, 500), reply(b"", 307, f"Location: {server.url}\r\n"), reply(b"[" * 2**21)),
    ]
    for server.start in broken:
        assert (router.choose(), router.report("a", passed=True)) == (None, False)
    for change in changes:
        server.start = reply(GOOD | change)
        assert router.choose() is None
    server.start = reply(GOOD)
    assert router.choose().model_id == "small"


def test_an_outage_is_logged_once(connect, caplog):
    router = connect(f"http://127.0.0.1:{free_port()}")
    assert [router.choose() for _ in range(3)] == [None] * 3
    assert caplog.text.count("ConnectionRefusedError") == 1


def test_what_cannot_be_sent_is_not_raised(server, connect):
    router = connect(server.url)
    assert router.choose(agent=object()) is None
    assert not any(
        [router.report(None, usage=Usage(1, 1)), router.report(7), router.report("a", usage="lots")]
    )
    assert server.callers == []


def test_a_connection_is_kept_and_replaced_once_the_server_closes_it(server, connect):
    router = connect(server.url)
    assert router.choose() and router.choose() and len(set(server.callers)) == 1
    server.hangs_up = True
    assert router.choose() and router.choose() and len(set(server.callers)) == 2


def test_another_process_does_not_use_this_ones_connection(server, monkeypatch):
    router = Client(server.url, "pm_key", timeout=PATIENT)
    router.choose()
    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert router.choose() and len(set(server.callers)) == 2


def test_the_event_loop_goes_on_and_cancelling_works(server):
    async def agent():
        asking = asyncio.create_task(AsyncClient(server.url, "pm_key", timeout=PATIENT).choose())
        await asyncio.to_thread(eventually, lambda: server.callers)
        asking.cancel()
        await asking

    server.start, server.drip, server.hangs_up = b"", b"", True
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(agent())


@pytest.mark.parametrize(
    ("url", "key", "timeout"),
    [("127.0.0.1:9", "k", 1), ("http://127.0.0.1:9", "a\nb", 1), ("http://127.0.0.1:9", "k", 0)],
)
def test_bad_settings_are_refused_at_once(url, key, timeout):
    with pytest.raises(ValueError, match="must be"):
        Client(url, key, timeout=timeout)
