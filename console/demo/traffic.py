"""Sends the applications' calls through a real gateway, spool and writer, each at its time."""

import asyncio
from collections.abc import Iterable
from random import Random
from typing import Self

from django.conf import settings
from django.db import transaction
from msgspec.structs import replace

from benchmark.grading.answers import Answer
from benchmark.grading.grader import grade
from console import keeper
from console.demo.callers import Planned
from console.demo.clock import Clock
from console.feed import read_controls
from console.gateway.app import Gateway
from console.gateway.inside import ask_whole
from models_registry.adapters.upstream import Upstream
from routing import signals
from routing.capture.tap import Overheard
from routing.execution.meter import MemoryMeter
from routing.execution.services import Services
from routing.execution.store import MemoryShelf, MemoryStore
from routing.ledger import outcomes
from routing.ledger.spool import Spool
from routing.ledger.writer import Writer

SHARE_CHECKED = 0.4


class Traffic:
    def __init__(self, clock: Clock, rng: Random) -> None:
        self._clock, self._rng = clock, rng
        self._runner = asyncio.Runner()
        self._spool, self._writer = Spool(settings.SPOOL_DIR), Writer(settings.SPOOL_DIR)
        self._verdicts: dict[str, bool] = {}
        self._overheard: list[Overheard] = []

    def __enter__(self) -> Self:
        self._services = self._runner.run(self._connect())
        self._gateway = Gateway(lambda: self._controls, self._services, self._overheard.append)
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.run(self._services.upstream.__aexit__())
        self._runner.close()
        self._spool.close()

    async def _connect(self) -> Services:
        return Services(Upstream(), self._spool, MemoryMeter({}), MemoryStore(), MemoryShelf())

    def send(self, calls: Iterable[Planned]) -> None:
        """Around the calls, it does what a server's feed, writer and keeper do by themselves."""
        controls = read_controls()
        self._controls = replace(
            controls, signals=signals.for_decisions(controls.snapshot, self._clock.time())
        )
        self._runner.run(self._in_turn(sorted(calls, key=lambda call: call.at)))
        with transaction.atomic():
            self._writer.drain()
            while self._overheard:
                keeper.keep(self._overheard.pop(0))
            while self._verdicts:
                decision, passed = self._verdicts.popitem()
                outcomes.report(decision, "", passed)

    async def _in_turn(self, calls: list[Planned]) -> None:
        keys = {key.name: key for key in self._controls.keys.values()}
        for at, app, body, known in calls:
            self._clock.set(at)
            reply = await ask_whole(self._gateway, keys[app.key], body)
            if not (known and app.checks_answers and reply.text and self._rng.random() < SHARE_CHECKED):
                continue
            passed = self._verdicts[reply.decision] = grade(known.task.check, Answer(reply.text)).passed
            if not passed:
                again = body | {"routing": body["routing"] | {"escalate_from": reply.decision}}
                await ask_whole(self._gateway, keys[app.key], again)
