"""Makes each request in a thread that its caller can walk away from, since nothing interrupts a resolver."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Any

from pointsman_client.wire import Wire

log = logging.getLogger("pointsman_client")

MOST_IN_FLIGHT = 256
QUIET_SECONDS = 60


class Courier:
    def __init__(self, wire: Wire, trouble: str) -> None:
        self._wire, self._trouble = wire, trouble
        self._process, self._room = os.getpid(), threading.Semaphore(MOST_IN_FLIGHT)
        self._warned_at = -inf

    def send[T](
        self, write: Callable[[], tuple[str, Any]], read: Callable[[Any], T], seconds: float
    ) -> Future[T | None]:
        """`write` gives the path and the body. Whatever goes wrong is logged, and the result is None."""
        future: Future[T | None] = Future()
        future.set_running_or_notify_cancel()

        def deliver(room: threading.Semaphore, path: str, body: bytes, deadline: float) -> None:
            result = None
            try:
                result = read(document_in(*self._wire.post(path, body, deadline)))
            except Exception as error:
                self._warn(error)
            room.release()
            future.set_result(result)

        try:
            path, fields = write()
            self._start(deliver, path, json.dumps(fields, default=plain).encode(), time.monotonic() + seconds)
        except Exception as error:
            self._warn(error)
            future.set_result(None)
        return future

    def _start(self, deliver: Callable[..., None], *arguments: object) -> None:
        if self._process != os.getpid():  # a forked child must not share its parent's connections
            self._wire.close()
            self._process, self._room = os.getpid(), threading.Semaphore(MOST_IN_FLIGHT)
        if not self._room.acquire(blocking=False):
            raise RuntimeError(f"{MOST_IN_FLIGHT} requests are unanswered")
        try:
            threading.Thread(None, deliver, "pointsman", (self._room, *arguments), daemon=True).start()
        except RuntimeError:
            self._room.release()
            raise

    def _warn(self, error: Exception) -> None:
        """An outage must not flood the agent's log."""
        loud = time.monotonic() - self._warned_at > QUIET_SECONDS
        if loud:
            self._warned_at = time.monotonic()
        level = logging.WARNING if loud else logging.DEBUG
        log.log(level, "%s (%s: %s)", self._trouble, type(error).__name__, error)


def plain(value: Any) -> Any:
    """For what JSON lacks: sets, decimals and NumPy's numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if hasattr(value, "__iter__") else float(value)


def document_in(status: int, content: bytes) -> Any:
    if status == 200:
        return json.loads(content)
    try:
        said = json.loads(content)["error"]["message"]
    except ValueError, LookupError, TypeError:
        said = "not an answer from Pointsman"
    raise ValueError(f"HTTP {status}: {said}")
