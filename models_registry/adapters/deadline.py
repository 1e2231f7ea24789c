import asyncio
from math import inf
from typing import Any, Self


class Deadline:
    """A time-out that costs nothing to put off. A stream does that for every frame, and timers are dear."""

    def __init__(self, loop: asyncio.AbstractEventLoop, seconds: float) -> None:
        self._loop, self._seconds = loop, seconds
        self._timeout = asyncio.Timeout(None)

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self.restart()
        self._timer = self._loop.call_at(self._due, self._look)
        return self

    async def __aexit__(self, *error: Any) -> None:
        """Raises `TimeoutError`."""
        self._timer.cancel()
        await self._timeout.__aexit__(*error)

    def restart(self) -> None:
        self._due = self._loop.time() + self._seconds

    def suspend(self) -> None:
        self._due = inf

    def _look(self) -> None:
        now = self._loop.time()
        if now >= self._due:
            self._timeout.reschedule(now)
        else:
            self._timer = self._loop.call_at(min(self._due, now + self._seconds), self._look)
