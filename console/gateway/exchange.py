"""One HTTP request and its response, over bare ASGI."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

from console.gateway.errors import GatewayError, Headers
from console.gateway.parsing import MAX_BODY_BYTES, too_large

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

JSON = (b"content-type", b"application/json")
EVENT_STREAM = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # or nginx holds the stream back
]


class CallerLeft(Exception):
    pass


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request_headers: Headers = scope["headers"]
        self.headers: Headers = []
        self.streaming = False
        self._receive = receive
        self._send = send

    def header(self, wanted: bytes) -> bytes:
        for name, value in self.request_headers:
            if name == wanted:
                return value
        return b""

    async def body(self) -> bytearray:
        if int(self.header(b"content-length") or 0) > MAX_BODY_BYTES:
            raise too_large()
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise CallerLeft
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                raise too_large()
            if not message.get("more_body"):
                return body

    @contextmanager
    def until_caller_leaves(self) -> Iterator[None]:
        """Cancels the block if the connection closes. Use it once the body has been read."""
        task = asyncio.current_task()
        assert task is not None
        left = False

        async def watch() -> None:
            nonlocal left
            await self._receive()
            left = True
            task.cancel()

        watcher = task.get_loop().create_task(watch())
        try:
            yield
        except asyncio.CancelledError:
            if left and not task.uncancel():
                raise CallerLeft from None
            raise
        finally:
            watcher.cancel()

    async def stream(self, frames: bytes) -> None:
        if not self.streaming:
            self.streaming = True
            await self._send(
                {"type": "http.response.start", "status": 200, "headers": EVENT_STREAM + self.headers}
            )
        await self._send({"type": "http.response.body", "body": frames, "more_body": True})

    async def finish(self, body: bytes, status: int = 200) -> None:
        if not self.streaming:
            headers = [JSON, (b"content-length", b"%d" % len(body)), *self.headers]
            await self._send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": body})

    async def fail(self, error: GatewayError) -> None:
        self.headers += error.headers
        await self.finish(b"data: %b\n\n" % error.body() if self.streaming else error.body(), error.status)
