"""The network side of talking to providers, shared by every adapter."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Self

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
from models_registry.adapters.connections import Connections, release
from models_registry.adapters.deadline import Clock, Deadline
from models_registry.adapters.receiver import Receiver

LISTING_SECONDS = 20
LINGER_SECONDS = 0.1
WAIT_HINTS = ("retry-after", "retry-after-ms")
SHORTEST_SECRET = 8  # local servers take placeholders such as "x", which are part of any text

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

    async def _send[Result](
        self,
        endpoint: Endpoint,
        request: HttpRequest,
        seconds: float,
        read: Callable[[Receiver, Deadline], Awaitable[Result]],
    ) -> Result:
        try:
            with Deadline(self._clock, seconds) as deadline:
                if sign := KINDS[endpoint.kind].sign:
                    request = await sign(endpoint, request)
                connection, response = await self._connections.send(request, endpoint.proxy)
                try:
                    await response.head()
                    if response.status < 300:  # a redirect would take the prompt past the fences
                        return await read(response, deadline)
                    body = await read_whole(response, deadline)
                finally:
                    release(connection, response)
        except aiohttp.ClientConnectorCertificateError as refused:
            fault = getattr(refused.certificate_error, "verify_message", "")
            raise ProviderError("unreachable", cause=f"its certificate is refused: {fault}") from None
        except aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL:
            raise ProviderError("unreachable") from None
        except TimeoutError:
            raise ProviderError("timeout") from None
        except aiohttp.ClientError, aiohttp.http.HttpProcessingError:
            raise ProviderError("cut_off") from None
        if len(endpoint.api_key) >= SHORTEST_SECRET:
            body = body.replace(endpoint.api_key.encode(), b"[the provider's key]")
        error = openai_errors.from_response(response.status, body)
        error.wait_hints = {
            name: value.strip().decode("latin-1")
            for name in WAIT_HINTS
            if (value := response.headers.get(name.encode()))
        }
        raise error


async def relay(
    reader: StreamReader,
    transcript: Transcript,
    forward: Forward,
    response: Receiver,
    deadline: Deadline,
) -> None:
    """Holds frames back until there is content. From then on, each frame puts the deadline off."""
    frames: list[bytes] = []
    while transcript.ending is None:
        data = await response.read()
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
    if not transcript.started:
        raise ProviderError("bad_reply")
    if not response.ended:
        # A connection is reused only if its response has ended, which is a moment after the last event.
        with suppress(TimeoutError, ProviderError):
            await asyncio.wait_for(read_whole(response, deadline), LINGER_SECONDS)


async def read_whole(response: Receiver, deadline: Deadline) -> bytes:
    pieces = []
    while piece := await response.read():
        pieces.append(piece)
    return b"".join(pieces)
