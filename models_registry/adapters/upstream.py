"""The network side of talking to providers, shared by every adapter."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

import aiohttp
import msgspec

from models_registry.adapters import KINDS, embeddings, openai_errors, reading
from models_registry.adapters.base import (
    MALFORMED,
    Endpoint,
    HttpRequest,
    Listed,
    Prompt,
    ProviderError,
    StreamReader,
    Transcript,
)
from models_registry.adapters.connections import Connections, release, response_on
from models_registry.adapters.deadline import Clock, Deadline

LISTING_SECONDS = 20
LINGER_SECONDS = 0.1
WAIT_HINTS = ("retry-after", "retry-after-ms")
SHORTEST_SECRET = 8  # local servers take placeholders such as "x", which are part of any text
MAX_REPLY_BYTES = 64 * 2**20

Result = TypeVar("Result")
Forward = Callable[[bytes], Awaitable[None]]


class Upstream:
    """Methods raise `ProviderError`. Cancelling one closes its connection, which stops the provider."""

    def __init__(self) -> None:
        self._clock = Clock(asyncio.get_running_loop())
        self._connections = Connections()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connections.close()

    async def list_models(self, endpoint: Endpoint) -> list[Listed]:
        try:
            return await KINDS[endpoint.kind].adapter.list_models(endpoint, partial(self._fetch, endpoint))
        except MALFORMED:
            raise ProviderError("bad_reply") from None

    async def probe(self, endpoint: Endpoint) -> ProviderError | None:
        """How it turns down a call that is too empty to cost anything."""
        try:
            body = await self._fetch(endpoint, KINDS[endpoint.kind].adapter.credential_probe(endpoint))
        except ProviderError as error:
            return error
        return None if body.lstrip().startswith(b"{") else ProviderError("bad_reply")  # a web page

    async def embed(
        self, endpoint: Endpoint, model_key: str, text: str, transcript: Transcript
    ) -> list[float]:
        body = msgspec.json.encode({"model": model_key, "input": text})
        request = KINDS[endpoint.kind].adapter.request_to(endpoint, "/embeddings", body)
        reply = await self._send(endpoint, request, endpoint.timeout_seconds, read_whole)
        return embeddings.embedding_in(reply, transcript)

    async def chat(
        self, endpoint: Endpoint, prompt: Prompt, transcript: Transcript, forward: Forward
    ) -> None:
        """Fills `transcript`. From its first content on, a stream goes to `forward`, all but its ending."""
        adapter, seconds = KINDS[endpoint.kind].adapter, endpoint.timeout_seconds
        wire = adapter.wire(prompt)
        try:
            path, body = wire.request(prompt)
        except MALFORMED:
            said = f"The request has a message or a tool that cannot be put into the {wire.name} protocol."
            raise ProviderError("bad_request", detail={"message": said}) from None
        request = adapter.request_to(endpoint, path, msgspec.json.encode(body), prompt)
        if prompt.body.get("stream"):
            reader = reading.stream_reader(wire, prompt, transcript)
            await self._send(endpoint, request, seconds, partial(relay, reader, transcript, forward))
        else:
            reading.read_reply(
                wire, prompt, await self._send(endpoint, request, seconds, read_whole), transcript
            )

    async def _fetch(self, endpoint: Endpoint, request: HttpRequest) -> bytes:
        return await self._send(endpoint, request, LISTING_SECONDS, read_whole)

    async def _send(
        self,
        endpoint: Endpoint,
        request: HttpRequest,
        seconds: float,
        read: Callable[[aiohttp.StreamReader, Deadline], Awaitable[Result]],
    ) -> Result:
        try:
            with Deadline(self._clock, seconds) as deadline:
                if sign := KINDS[endpoint.kind].sign:
                    request = await sign(endpoint, request)
                connection, content = await self._connections.send(request, endpoint.proxy), None
                try:
                    response, content = await response_on(connection)
                    if response.code < 300:  # a redirect would take the prompt past the fences
                        return await read(content, deadline)
                    body = await read_whole(content, deadline)
                finally:
                    release(connection, answered=content is not None and content.is_eof())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL):
            raise ProviderError("unreachable") from None
        except TimeoutError:
            raise ProviderError("timeout") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
            raise ProviderError("cut_off") from None
        if len(endpoint.api_key) >= SHORTEST_SECRET:
            body = body.replace(endpoint.api_key.encode(), b"[the provider's key]")
        error = openai_errors.from_response(response.code, body)
        error.wait_hints = {name: response.headers[name] for name in WAIT_HINTS if name in response.headers}
        raise error


async def relay(
    reader: StreamReader,
    transcript: Transcript,
    forward: Forward,
    content: aiohttp.StreamReader,
    deadline: Deadline,
) -> None:
    """Holds frames back until there is content. From then on, each frame puts the deadline off."""
    frames: list[bytes] = []
    size = 0
    while transcript.ending is None:
        data = await content.readany()
        size += len(data)
        try:
            reader.feed(data, frames)
        finally:
            # Content that came before a fault in the same read is still the caller's.
            if transcript.started and frames:
                deadline.suspend()  # a slow caller is not the provider's fault
                await forward(b"".join(frames))
                deadline.restart()
                frames.clear()
        if not data and transcript.ending is None:
            raise ProviderError("cut_off")
        if size > MAX_REPLY_BYTES:
            raise ProviderError("bad_reply")
    if not transcript.started:
        raise ProviderError("bad_reply")
    if not content.is_eof():
        # A connection is reused only if its response has ended, which is a moment after the last event.
        with suppress(TimeoutError, aiohttp.ClientError):
            await asyncio.wait_for(content.wait_eof(), LINGER_SECONDS)


async def read_whole(content: aiohttp.StreamReader, deadline: Deadline) -> bytes:
    parts, size = [], 0
    while not content.at_eof():
        parts.append(await content.readany())
        size += len(parts[-1])
        if size > MAX_REPLY_BYTES:
            raise ProviderError("bad_reply")
    return b"".join(parts)
