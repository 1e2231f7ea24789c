"""`/readyz`: whether a load balancer should send calls here.

The database and Redis are reported, but decide nothing: every server would be taken out at once, though
each can go on from its snapshot.
"""

import asyncio
import shutil
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import FrameType

import msgspec
from django.db import Error, connection
lazy import redis

from console.gateway.exchange import Exchange

PATH = "/readyz"
LINGER = "POINTSMAN_LINGER_SECONDS"  # how the command tells its server processes
PATIENCE_SECONDS = 0.5  # an orchestrator's probe waits for one second
LEAST_ROOM = 2**20  # bytes


class Probe:
    """Asks from a thread of its own, one question at a time, so that a hung service holds nothing up."""

    def __init__(self, answers: Callable[[], bool]) -> None:
        self._answers, self._thread = answers, ThreadPoolExecutor(1)
        self._asked: asyncio.Future[bool] | None = None

    async def state(self) -> str:
        if not self._asked or self._asked.done():
            self._asked = asyncio.get_running_loop().run_in_executor(self._thread, self._answers)
        answered, _ = await asyncio.wait([self._asked], timeout=PATIENCE_SECONDS)
        return "ok" if answered and answered.pop().result() else "away"


class Readiness:
    def __init__(self, spool: Path, redis_url: str) -> None:
        self.draining, self._spool = False, spool
        self._probes = {"database": Probe(database_answers)}
        if redis_url:
            self._probes["redis"] = Probe(lambda: not redis_trouble(redis_url))

    async def answer(self, exchange: Exchange) -> None:
        states = await asyncio.gather(*(probe.state() for probe in self._probes.values()))
        has_room = shutil.disk_usage(self._spool).free >= LEAST_ROOM
        status = "draining" if self.draining else "ready" if has_room else "disk_full"
        body = {"status": status, **dict(zip(self._probes, states, strict=True))}
        await exchange.finish(msgspec.json.encode(body), 200 if status == "ready" else 503)

    def linger_on_sigterm(self, seconds: float) -> None:
        """The server hears of the signal late, so that a load balancer can first turn away."""
        stop, loop = signal.getsignal(signal.SIGTERM), asyncio.get_running_loop()
        if not (seconds and callable(stop) and threading.current_thread() is threading.main_thread()):
            return

        def linger(number: int, _: FrameType | None) -> None:
            if not self.draining:
                self.draining = True
                loop.call_soon_threadsafe(loop.call_later, seconds, stop, number, None)

        signal.signal(signal.SIGTERM, linger)


def database_answers() -> bool:
    try:
        if connection.connection and not connection.is_usable():
            connection.close()
        connection.ensure_connection()
    except Error:
        return False
    return True


def redis_trouble(url: str) -> str | None:
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        return str(error) or type(error).__name__
    return None
