"""Time-outs that cost next to nothing to begin or put off. Timers are dear, so all of them share one."""

import asyncio
from math import inf
from typing import Any, Self

LEAST_SECONDS_BETWEEN_LOOKS = 0.02


class Interruptible:
    """A block of a task that `interrupt` ends with `error`, wherever it is waiting."""

    error: type[Exception]
    _task: asyncio.Task[Any] | None = None
    _interrupted = False

    def __enter__(self) -> Self:
        task = asyncio.current_task()
        assert task
        self._task, self._cancellations = task, task.cancelling()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        task, self._task = self._task, None
        only_ours = self._interrupted and task and task.uncancel() <= self._cancellations
        if only_ours and kind is asyncio.CancelledError:
            raise self.error from None

    def interrupt(self) -> None:
        if self._task and not self._interrupted:
            self._interrupted = True
            self._task.cancel()


class Deadline(Interruptible):
    error = TimeoutError

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock, self.seconds, self.due = clock, seconds, clock.now() + seconds

    def __enter__(self) -> Self:
        self._clock.watch(self)
        return super().__enter__()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._clock.watched.remove(self)
        super().__exit__(kind, error, traceback)

    def restart(self) -> None:
        self.due = self._clock.now() + self.seconds

    def suspend(self) -> None:
        self.due = inf


class Clock:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self.now = loop, loop.time
        self.watched: set[Deadline] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._looks_at = inf

    def watch(self, deadline: Deadline) -> None:
        self.watched.add(deadline)
        if deadline.due < self._looks_at:
            self._look_at(deadline.due)

    def _look_at(self, moment: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._looks_at, self._timer = moment, self._loop.call_at(moment, self._look)

    def _look(self) -> None:
        now, self._looks_at = self.now(), inf
        for deadline in self.watched:
            if deadline.due <= now:
                deadline.interrupt()
        if self.watched:  # one that is suspended may be restarted at once
            soonest = min(min(deadline.due, now + deadline.seconds) for deadline in self.watched)
            self._look_at(max(soonest, now + LEAST_SECONDS_BETWEEN_LOOKS))
