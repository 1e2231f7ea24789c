"""How a gateway starts and stops, in the console's server or detached from it."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from pathlib import Path

from console.gateway.app import Gateway
from console.gateway.controls import Controls
from console.gateway.exchange import Receive, Send
from models_registry.adapters.upstream import Upstream
from routing.execution.meter import Meter
from routing.execution.services import Services
from routing.execution.store import Shelf, Store
from routing.ledger.spool import Spool


@asynccontextmanager
async def running(
    controls: Callable[[], Controls], spool_dir: Path, meter: Meter, store: Store, shelf: Shelf
) -> AsyncIterator[Gateway]:
    with closing(Spool(spool_dir)) as spool:
        async with Upstream() as upstream:
            gateway = Gateway(controls, Services(upstream, spool, meter, store, shelf))
            tending = asyncio.create_task(gateway.tend_cache())
            try:
                yield gateway
            finally:
                tending.cancel()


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
