"""A caller's connection. uvicorn would wait for ever for one that stops sending, or stops reading.

A timer looks at it, so that a call needs none. Closing it cancels the call, as if the caller had left.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

from console.gateway.errors import Stopping
from console.gateway.exchange import ATTENDANCE, Attendance
from console.upgrades import NeverUpgraded

DRAIN_SECONDS = 30
LAST_WORD_SECONDS = 1
PATIENCE_SECONDS = 60.0
LOOKS = 6  # in that time
LEAST_BYTES = 16 * 2**10  # of an unfinished request, in that time
MAX_HEAD_BYTES = 64 * 2**10  # and of the trailers after a body
MAX_REQUEST_BYTES = 128 * 2**20  # routes have lower limits, but one that has answered no longer counts


class Outlet:
    """Sends a response's head with the first piece of its body, as a packet costs more than its bytes."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def close(self) -> None:
        self._transport.close()


class Connection(NeverUpgraded):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received = self._received_before = self._since_body = self._unsent = 0
        self._looks_unheard = self._looks_unread = 0
        self._answering: RequestResponseCycle | None = None
        self._timer = self.loop.call_later(PATIENCE_SECONDS / LOOKS, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        if cycle := self._answering:  # uvicorn tells only the last of pipelined requests
            cycle.disconnected = True
            cycle.message_event.set()
        if attendance := self._attendance():
            attendance.interrupt()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(DRAIN_SECONDS, self._end_call)

    def _end_call(self) -> None:
        if attendance := self._attendance():
            attendance.error = Stopping
            attendance.interrupt()
        self.loop.call_later(LAST_WORD_SECONDS, self.transport.abort)

    def _attendance(self) -> Attendance | None:
        found = self._answering and self._answering.scope.get(ATTENDANCE)
        return found if isinstance(found, Attendance) else None

    def data_received(self, data: bytes | memoryview) -> None:
        earlier = self.scope
        self._since_body += len(data)
        super().data_received(data)
        if self.scope is not earlier:  # a new request
            self._received = self._received_before = self._since_body = self._looks_unheard = 0
            return
        self._received += len(data)
        if self._received > MAX_REQUEST_BYTES:
            self.transport.abort()
        elif self._since_body > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's headers are larger than {MAX_HEAD_BYTES >> 10} KiB.")

    def on_body(self, body: bytes) -> None:
        self._since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if self.flow.read_paused and not self.pipeline:  # or the caller's leaving would go unheard
            self.flow.resume_reading()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        if cycle.scope["method"] != "HEAD" and not cycle.waiting_for_100_continue:
            cycle.transport = Outlet(self.transport)  # type: ignore[assignment]
        super()._start_asgi_task(cycle, app)

    def resume_writing(self) -> None:
        self._looks_unread = 0
        super().resume_writing()

    def _awaits_request(self) -> bool:
        if self.flow.read_paused:
            return False
        if self.cycle is None or self.cycle.scope is not self.scope:  # its headers are not all here
            return True
        if self.cycle.response_complete:  # any stray byte stops uvicorn's timer for an idle connection
            return self.cycle.more_body or self.timeout_keep_alive_task is None
        return self.cycle.more_body and not self.cycle.waiting_for_100_continue

    def _look(self) -> None:
        if self._awaits_request() and self._received - self._received_before < LEAST_BYTES:
            self._looks_unheard += 1
        else:
            self._looks_unheard, self._received_before = 0, self._received
        unsent = self.transport.get_write_buffer_size()
        self._looks_unread = self._looks_unread + 1 if unsent and unsent == self._unsent else 0
        self._unsent = unsent
        if self._looks_unheard > LOOKS or self._looks_unread >= LOOKS:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(PATIENCE_SECONDS / LOOKS, self._look)
