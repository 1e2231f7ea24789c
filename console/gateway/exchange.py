"""One HTTP request and its response, over bare ASGI."""

import logging
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from console.gateway.errors import GatewayError, Headers
from console.gateway.parsing import MAX_BODY_BYTES, too_large
from models_registry.adapters.base import ProtocolName
from models_registry.adapters.deadline import Interruptible

log = logging.getLogger(__name__)

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

ATTENDANCE = "pointsman.attendance"  # in the scope of a call that must end when its caller leaves
JSON = (b"content-type", b"application/json")
EVENT_STREAM = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # or nginx holds the stream back
]


class CallerLeft(Exception):
    pass


class Attendance(Interruptible):
    error: type[Exception] = CallerLeft


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request_headers: Headers = scope["headers"]
        self._by_name: dict[bytes, bytes] = dict(reversed(self.request_headers))
        self.headers: Headers = []
        self.streaming = False
        self.protocol: ProtocolName = "chat"
        self._scope, self._receive, self._send = scope, receive, send

    def header(self, wanted: bytes) -> bytes:
        return self._by_name.get(wanted, b"")

    @property
    def declared_length(self) -> int:
        return int(self.header(b"content-length") or 0)

    async def body(self) -> bytes | bytearray:
        if self.declared_length > MAX_BODY_BYTES:
            raise too_large()
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise CallerLeft
            piece: bytes = message.get("body", b"")
            if len(body) + len(piece) > MAX_BODY_BYTES:
                raise too_large()
            if not (body or message.get("more_body")):  # it came whole
                return piece
            body += piece
            if not message.get("more_body"):
                return body

    async def answer(self, work: Awaitable[None]) -> None:
        """Whatever goes wrong in `work`, the caller hears of it in its protocol's shape."""
        try:
            await work
        except GatewayError as error:
            await self.fail(error)
        except CallerLeft:
            pass
        except Exception:
            log.exception("The gateway failed on a request.")
            await self.fail(
                GatewayError(500, "internal_error", "The gateway failed. Its log has the details.")
            )

    def unless_caller_leaves(self) -> Attendance:
        """Reading the body notices that by itself. After it, the caller's connection ends this block."""
        self._scope[ATTENDANCE] = attendance = Attendance()
        return attendance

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
        await self.finish(
            error.event(self.protocol) if self.streaming else error.body(self.protocol), error.status
        )
