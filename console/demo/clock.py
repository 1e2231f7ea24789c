"""Moves this process's clocks, so that the real code can live through the past in seconds."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, tzinfo
from types import SimpleNamespace
from unittest.mock import patch

from console.demo.cast import TOYS
from models_registry.adapters.base import Endpoint, Prompt, Transcript
from models_registry.adapters.upstream import Forward, Upstream

skipped: ContextVar[float] = ContextVar("seconds that this task was spared", default=0)


class Clock:
    def __init__(self) -> None:
        self._real, self._behind = time.time, 0.0

    def time(self) -> float:
        return self._real() - self._behind

    def now(self, tz: tzinfo) -> datetime:
        return datetime.fromtimestamp(self.time(), tz)

    def set(self, moment: float) -> None:
        """It runs on from there."""
        self._behind = max(self._real() - moment, 0)


@contextmanager
def moved() -> Iterator[Clock]:
    """Meanwhile a call is timed as if its model had been waited for."""
    clock, stopwatch, chat = Clock(), time.perf_counter, Upstream.chat

    async def timed(
        self: Upstream, endpoint: Endpoint, prompt: Prompt, transcript: Transcript, forward: Forward
    ) -> None:
        await chat(self, endpoint, prompt, transcript, forward)
        skipped.set(
            skipped.get() + TOYS[prompt.key].seconds(transcript.usage.output if transcript.usage else 0)
        )

    with (
        patch("time.time", clock.time),
        patch("django.utils.timezone.datetime", SimpleNamespace(now=clock.now)),
        patch("time.perf_counter", lambda: stopwatch() + skipped.get()),
        patch.object(Upstream, "chat", timed),
    ):
        yield clock
