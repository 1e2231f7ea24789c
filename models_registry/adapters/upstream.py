"""The network side of talking to providers, shared by every adapter."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Self

import aiohttp

from models_registry.adapters import KINDS
from models_registry.adapters.base import ChatBody, Endpoint, HttpRequest, Listed, ProviderError, Transcript

CONNECT_SECONDS = 10
LISTING_SECONDS = 20
MAX_REPLY_BYTES = 64 * 2**20

Forward = Callable[[bytes], Awaitable[None]]


class Upstream:
    """Every method raises `ProviderError`. Cancelling one closes its connection, which stops the provider."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "pointsman"},
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def list_models(self, endpoint: Endpoint) -> list[Listed]:
        return await KINDS[endpoint.kind].adapter.list_models(endpoint, partial(self._fetch, endpoint))

    async def check_credential(self, endpoint: Endpoint) -> None:
        try:
            await self._fetch(endpoint, KINDS[endpoint.kind].adapter.credential_probe(endpoint))
        except ProviderError as error:
            if error.status == 401:
                raise

    async def chat(
        self, endpoint: Endpoint, model_key: str, chat: ChatBody, transcript: Transcript, forward: Forward
    ) -> None:
        """Fills `transcript`. From its first content on, a stream goes to `forward`, all but its ending."""
        adapter = KINDS[endpoint.kind].adapter
        request = adapter.chat_request(endpoint, model_key, chat)
        async with self._open(endpoint, request, endpoint.timeout_seconds) as (response, deadline):
            if not chat.get("stream"):
                adapter.read_reply(await read_whole(response), transcript)
                return
            reader = adapter.read_stream(chat, transcript)
            frames: list[bytes] = []
            held_bytes = 0
            while transcript.ending is None:
                data = await response.content.readany()
                try:
                    reader.feed(data, frames)
                finally:
                    # Content that came before a fault in the same read is still the caller's.
                    if transcript.started and frames:
                        deadline.reschedule(asyncio.get_running_loop().time() + endpoint.timeout_seconds)
                        await forward(b"".join(frames))
                        frames.clear()
                if not data and transcript.ending is None:
                    raise ProviderError("cut_off")
                held_bytes = held_bytes + len(data) if frames else 0
                if held_bytes > MAX_REPLY_BYTES:
                    raise ProviderError("bad_reply")
            if not transcript.started:
                raise ProviderError("bad_reply")

    async def _fetch(self, endpoint: Endpoint, request: HttpRequest) -> bytes:
        async with self._open(endpoint, request, LISTING_SECONDS) as (response, _):
            return await read_whole(response)

    @asynccontextmanager
    async def _open(
        self, endpoint: Endpoint, request: HttpRequest, seconds: float
    ) -> AsyncIterator[tuple[aiohttp.ClientResponse, asyncio.Timeout]]:
        try:
            async with (
                asyncio.timeout(seconds) as deadline,
                self._session.request(
                    "GET" if request.body is None else "POST",
                    request.url,
                    data=request.body,
                    headers=request.headers,
                    proxy=endpoint.proxy,
                    allow_redirects=False,  # a redirect would take the prompt past the fences
                ) as response,
            ):
                if response.status >= 300:
                    error = KINDS[endpoint.kind].adapter.read_error(
                        response.status, await read_whole(response)
                    )
                    error.retry_after = response.headers.get("Retry-After")
                    raise error
                yield response, deadline
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL):
            raise ProviderError("unreachable") from None
        except TimeoutError:
            raise ProviderError("timeout") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
            raise ProviderError("cut_off") from None


async def read_whole(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while data := await response.content.readany():
        body += data
        if len(body) > MAX_REPLY_BYTES:
            raise ProviderError("bad_reply")
    return bytes(body)
