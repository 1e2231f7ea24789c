"""Agents report their own calls straight to the ledger, so a meter in memory has to read of them there."""

import asyncio
import logging
from collections.abc import Callable
from datetime import UTC, datetime

from django.db import connection

from console.gateway.controls import Controls
from models_registry.money import Pico
from routing.execution.meter import MemoryMeter, Meter
from routing.ledger import queries

log = logging.getLogger(__name__)

POLL_SECONDS = 1


async def follow(meter: Meter, controls: Callable[[], Controls]) -> None:
    while isinstance(meter, MemoryMeter):  # Redis is given all of the ledger's spend
        await asyncio.sleep(POLL_SECONDS)
        if controls().snapshot.budgets:
            meter.hear_of(await asyncio.to_thread(read))


def read() -> dict[tuple[str, str], Pico]:
    try:
        return queries.spend(datetime.now(UTC).date(), "reported_cost")
    except Exception:
        log.exception("The spend that agents have reported could not be read.")
        connection.close()
        return {}
