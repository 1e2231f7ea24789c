"""The HTTP that every call to a provider goes over, against servers that answer with given bytes."""

import asyncio
import gc
import gzip
import socket
import ssl
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import aiohttp.connector
import pytest
import trustme
import uvloop
from hypothesis import given
from hypothesis import strategies as st

from models_registry.adapters import receiver
from models_registry.adapters.base import Endpoint, HttpRequest, Prompt, ProviderError, Transcript
from models_registry.adapters.upstream import Upstream, read_whole
from tests.support.provider import DONE, chunk

LISTING = b'{"data": [{"id": "small"}]}'
LONG_LISTING = LISTING + b" " * 2**22


def response(body=LISTING, *headers, status=b"200 OK"):
    return b"\r\n".join([b"HTTP/1.1 " + status, b"Content-Length: %d" % len(body), *headers, b"", body])


@asynccontextmanager
async def serving(*replies, tls=None, hangs_up=False):
    """It notes each connection's requests. `tls` is for tunnels, unless it hangs up after each reply."""
    connections, replies = [], list(replies)

    async def serve(reader, writer):
        connections.append(heads := [])
        try:
            while replies:
                heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
                if heads[-1].startswith("CONNECT"):
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await writer.start_tls(tls)
                    continue
                first, *later = reply if isinstance(reply := replies.pop(0), list) else [reply]
                writer.write(first)
                for part in later:
                    await asyncio.sleep(0.01)
                    writer.write(part)
                if hangs_up:
                    break
            else:
                await reader.read()
        except asyncio.IncompleteReadError, OSError:
            pass
        finally:
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls if hangs_up else None)
    async with server, Upstream() as upstream:
        yield upstream, f"127.0.0.1:{server.sockets[0].getsockname()[1]}", connections


async def keys(upstream, url, **fields):
    return [each.key for each in await upstream.list_models(Endpoint("openai_compatible", url, **fields))]


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def run(request):
    """Commands use the one loop, and servers the other."""
    return request.param


@pytest.fixture
def certified(monkeypatch):
    """A server's TLS context for a name, from an authority that the client trusts."""
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", trusting)

    def context(name, by=authority):
        server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        by.issue_cert(name).configure_cert(server)
        return server

    return context


@pytest.mark.parametrize(
    "reply",
    [
        response(gzip.compress(LISTING), b"Content-Encoding: gzip"),
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + response(),
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"
        % (len(LISTING), LISTING),
        b"HTTP/1.0 200 OK\r\n\r\n" + LISTING,
        b"HTTP/1.1 200 OK\nContent-Length: %d\n\n%b" % (len(LISTING), LISTING),
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: identity\r\n\r\n" + LISTING,
    ],
    ids=["compressed", "after hints", "chunked", "until it hangs up", "bare line feeds", "identity"],
)
def test_a_reply_is_read_however_it_is_framed(run, reply):
    async def check():
        async with serving(reply, hangs_up=True) as (upstream, host, _):
            assert await keys(upstream, f"http://{host}") == ["small"]

    run(check())


def test_a_connection_is_used_again_and_keeps_no_key_or_cookie(run):
    async def check():
        async with serving(response(LISTING, b"Set-Cookie: a=b"), response()) as (
            upstream,
            host,
            connections,
        ):
            await keys(upstream, f"http://{host}/v1", api_key="sk-first")
            await keys(upstream, f"http://{host}/v1")
        ((first, second),) = connections
        assert first.startswith("GET /v1/models HTTP/1.1\r\n") and f"Host: {host}\r\n" in first
        assert "Authorization: Bearer sk-first\r\n" in first
        assert "sk-first" not in second and "Cookie" not in second

    run(check())


@pytest.mark.parametrize(
    "reply",
    [
        response(LONG_LISTING),
        *(
            response(body, b"Content-Encoding: gzip")
            for body in (
                gzip.compress(LONG_LISTING),
                gzip.compress(LONG_LISTING) + b"\r\n",
                gzip.compress(b" " * 2**20) + b"".join(gzip.compress(bytes([each])) for each in LISTING),
            )
        ),
    ],
    ids=["plain", "compressed", "padded", "many members"],
)
def test_a_long_reply_leaves_its_connection_fit_for_the_next(run, reply):
    async def check():
        async with serving(reply, response(), reply) as (upstream, host, connections):
            assert [await keys(upstream, f"http://{host}") for _ in range(3)] == [["small"]] * 3
        assert len(connections) == 1

    run(check())


@pytest.mark.parametrize(
    "first",
    [response() + response(b'{"data": []}'), response() + b"junk", response(LISTING, b"Connection: close")],
    ids=["twice", "junk after it", "closing"],
)
def test_no_call_gets_what_was_sent_after_an_earlier_answer(run, first):
    async def check():
        async with serving(first, response()) as (upstream, host, connections):
            assert [await keys(upstream, f"http://{host}") for _ in range(2)] == [["small"]] * 2
        assert len(connections) == 2

    run(check())


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (b"", "cut_off"),
        (b"SSH-2.0\r\n", "cut_off"),
        (response(LISTING + b" ")[:-1], "cut_off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1b\r\n%b\r\n" % LISTING, "cut_off"),
        (response(LISTING, b"X: " + b"x" * 2**20), "cut_off"),
        (response(LISTING, b"Content-Encoding: gzip"), "bad_reply"),
    ],
    ids=["nothing", "not HTTP", "short", "no last chunk", "huge header", "not compressed"],
)
def test_a_broken_reply_is_never_taken_for_a_whole_one(run, reply, failure):
    async def check():
        async with serving(reply, hangs_up=True) as (upstream, host, _):
            await keys(upstream, f"http://{host}")

    with pytest.raises(ProviderError) as raised:
        run(check())
    assert raised.value.failure == failure


@given(st.lists(st.integers(0, 600_000), min_size=1, max_size=3), st.integers(1, 2000))
def test_compressed_bytes_inflate_the_same_however_they_arrive(sizes, step):
    members = [b"%d" % place * size for place, size in enumerate(sizes)]
    packed, unread, pieces = b"\n".join(map(gzip.compress, members)), bytearray(), []
    inflater = receiver.Inflater()
    for start in range(0, len(packed), step):
        unread += packed[start : start + step]
        while unread:
            used, piece = inflater.inflate(unread)
            assert used or piece
            del unread[:used]
            pieces.append(piece)
    assert b"".join(pieces) == b"".join(members) and max(map(len, pieces)) <= receiver.PIECE_BYTES


def test_bytes_that_inflate_to_nothing_count_against_the_limit(run, monkeypatch):
    async def check():
        padded = response(gzip.compress(LISTING) + b"\0" * 2000, b"Content-Encoding: gzip")
        async with serving(padded) as (upstream, host, _):
            await keys(upstream, f"http://{host}")

    monkeypatch.setattr(receiver, "MAX_REPLY_BYTES", 1000)
    with pytest.raises(ProviderError, match="could not be read"):
        run(check())


def test_a_closed_connection_is_freed_without_the_collector(run, monkeypatch):
    alive, make = weakref.WeakSet(), receiver.Receiver.__init__

    def noted(self, transport):
        alive.add(self)
        make(self, transport)

    async def check():
        async with serving(*[response(LISTING, b"Connection: close")] * 5) as (upstream, host, _):
            for _ in range(5):
                await keys(upstream, f"http://{host}")
            assert len(alive) <= 2

    monkeypatch.setattr(receiver.Receiver, "__init__", noted)
    gc.disable()
    try:
        run(check())
    finally:
        gc.enable()


def test_what_follows_the_last_event_of_a_stream_does_not_cost_its_connection(run, monkeypatch):
    def piece(data):
        return b"%x\r\n%b\r\n" % (len(data), data)

    async def forward(frames):
        pass

    async def check():
        begun = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + piece(chunk(content="Hi") + DONE)
        async with serving([begun, piece(b": bye\n\n"), piece(b"")], response()) as (
            upstream,
            host,
            connections,
        ):
            prompt = Prompt({"messages": [], "stream": True}, "small")
            await upstream.chat(
                Endpoint("openai_compatible", f"http://{host}"), prompt, Transcript(), forward
            )
            assert len(await keys(upstream, f"http://{host}")) == len(connections) == 1

    monkeypatch.setattr("models_registry.adapters.upstream.LINGER_SECONDS", 30)
    run(check())


def test_a_line_break_in_a_key_adds_no_header(run):
    async def check():
        async with serving(response()) as (upstream, host, connections):
            with pytest.raises(ProviderError):
                await keys(upstream, f"http://{host}", api_key="sk\r\nX-Added: 1")
        assert not any(connections)

    run(check())


def test_a_redirect_is_not_followed(run):
    async def check():
        moved = response(b"", b"Location: /elsewhere", status=b"307 Temporary Redirect")
        async with serving(moved, response()) as (upstream, host, connections):
            with pytest.raises(ProviderError):
                await keys(upstream, f"http://{host}")
        assert sum(map(len, connections)) == 1

    run(check())


def test_a_refusal_is_heard_before_a_long_request_has_gone_out(run):
    async def check():
        refusal = response(b'{"error": {"message": "No."}}', status=b"401 Unauthorized")
        async with serving(refusal, response()) as (upstream, host, connections):
            with pytest.raises(ProviderError, match="refused the credential"):
                await upstream.embed(Endpoint("openai", f"http://{host}"), "m", "x" * 2**24, Transcript())
            assert await keys(upstream, f"http://{host}") == ["small"]
        assert len(connections) == 2

    run(check())


def test_tls_needs_a_trusted_certificate_for_the_host(run, certified):
    async def over(context):
        async with serving(response(), tls=context, hangs_up=True) as (upstream, host, _):
            return await keys(upstream, f"https://{host}")

    assert run(over(certified("127.0.0.1"))) == ["small"]
    for context, fault in (
        (certified("other.test"), "IP address mismatch"),
        (certified("127.0.0.1", by=trustme.CA()), "unable to get local issuer"),
    ):
        with pytest.raises(ProviderError, match=f"could not be reached .its certificate is refused: {fault}"):
            run(over(context))


@pytest.mark.parametrize("length", [300_000, 400_000, 1_500_000])
@pytest.mark.parametrize("is_framed", [True, False])
def test_a_slow_reader_gets_all_that_came_over_tls_before_a_hang_up(run, certified, length, is_framed):
    body, context = b"x" * length, certified("127.0.0.1")

    def serve(listener):
        """Unlike asyncio, it does not wait for the other side to end the TLS."""
        with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            connection.recv(2**16)
            connection.sendall(response(body) if is_framed else b"HTTP/1.1 200 OK\r\n\r\n" + body)

    async def slowly(receiver, deadline):
        await asyncio.sleep(0.03)
        return await read_whole(receiver, deadline)

    async def fetch(url):
        async with Upstream() as upstream:
            return await upstream._send(Endpoint("openai_compatible", url), HttpRequest(url, {}), 15, slowly)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        pool.submit(serve, listener)
        assert len(run(fetch(f"https://127.0.0.1:{listener.getsockname()[1]}"))) == length


def test_a_proxy_gets_its_own_password_and_a_tunnel_keeps_it_from_the_provider(run, certified):
    async def through_proxy(url):
        async with serving(response(), response(), tls=certified("llm.test")) as (
            upstream,
            host,
            connections,
        ):
            for _ in range(2):
                assert await keys(upstream, url, proxy=f"http://user:pass@{host}", api_key="sk-1") == [
                    "small"
                ]
        return connections[0]

    password = "Proxy-Authorization: Basic dXNlcjpwYXNz"
    for head in run(through_proxy("http://llm.test/v1")):
        assert head.startswith("GET http://llm.test/v1/models ") and password in head
    tunnel, *inside = run(through_proxy("https://llm.test/v1"))
    assert tunnel.startswith("CONNECT llm.test:443 ") and password in tunnel and "sk-1" not in tunnel
    assert [head.startswith("GET /v1/models ") and password not in head for head in inside] == [True, True]
