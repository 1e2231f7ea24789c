"""How a gateway starts and stops, in the console's server or detached from it."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from pathlib import Path

from console.gateway.app import Gateway
from console.gateway.controls import Controls
from console.gateway.exchange import Receive, Send
from models_registry.adapters.upstream import Upstream
from routing.capture.tap import Keep
from routing.execution.cache import owner_of
from routing.execution.meter import Meter
from routing.execution.services import Services
from routing.execution.store import Shelf, Store
from routing.ledger.spool import Spool

CATCH_UP_SECONDS = 0.5
LOOK_SECONDS = 0.25
TRIM_SECONDS = 60


@asynccontextmanager
async def running(
    controls: Callable[[], Controls],
    spool_dir: Path,
    meter: Meter,
    store: Store,
    shelf: Shelf,
    keep: Keep | None = None,
) -> AsyncIterator[Gateway]:
    with closing(Spool(spool_dir)) as spool:
        async with Upstream() as upstream:
            gateway = Gateway(controls, Services(upstream, spool, meter, store, shelf), keep)
            chores = [asyncio.create_task(each) for each in (tend_cache(controls, shelf), tend_spool(spool))]
            try:
                yield gateway
            finally:
                for chore in chores:
                    chore.cancel()


async def tend_cache(controls: Callable[[], Controls], shelf: Shelf) -> None:
    """Purges the replies of disabled models at once, and expired ones now and then."""
    snapshot, trimmed_at = None, 0.0
    while True:
        if controls().snapshot is not snapshot or time.monotonic() - trimmed_at > TRIM_SECONDS:
            snapshot, trimmed_at = controls().snapshot, time.monotonic()
            await shelf.trim(set(map(owner_of, snapshot.models.values())), snapshot.settings.cache.max_bytes)
        await asyncio.sleep(LOOK_SECONDS)


async def tend_spool(spool: Spool) -> None:
    """Records that met a full disk must not wait for the next call."""
    while True:
        await asyncio.sleep(CATCH_UP_SECONDS)
        with suppress(OSError):
            spool.catch_up()


async def live(life: AbstractAsyncContextManager[object], receive: Receive, send: Send) -> None:
    """ASGI's lifespan protocol."""
    await receive()
    async with life:
        calm_the_collector()
        await send({"type": "lifespan.startup.complete"})
        await receive()
    await send({"type": "lifespan.shutdown.complete"})


def calm_the_collector() -> None:
    """By default it runs every few calls, and at times walks all that was imported, pausing every stream."""
    gc.freeze()
    gc.set_threshold(20_000)
