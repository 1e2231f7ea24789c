"""The server's one ASGI app: the gateway first, and Django for whatever is not the gateway's."""

import asyncio
import gc
import os
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from console import handover
from console.downloads import watching_download
from console.gateway.app import Gateway
from console.gateway.exchange import Receive, Scope, Send
from models_registry.adapters.upstream import Upstream
from routing.execution.meter import MemoryMeter, Meter, Spend
from routing.execution.services import Services
from routing.execution.store import MemoryShelf, MemoryStore, Shelf, Store
from routing.ledger.spool import Spool


class Application:
    def __init__(self) -> None:
        os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
        # As WSGI in a thread pool, Django keeps its connections and reads no body before it wants one.
        django: Any = WSGIMiddleware(get_wsgi_application())  # type: ignore[arg-type]
        self._console: Any = ProxyHeadersMiddleware(django, settings.TRUSTED_PROXIES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif Gateway.serves(scope["path"]):
            await self._gateway(scope, receive, send)
        else:
            with watching_download(scope, receive):
                await handover.serve(self._console, self._gateway, scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        from console import reported_spend  # these need Django to be set up
        from console.feed import Feed

        await receive()
        with closing(await asyncio.to_thread(Feed)) as feed, closing(Spool(settings.SPOOL_DIR)) as spool:
            async with Upstream() as upstream:
                services = Services(upstream, spool, *await state())
                self._gateway = Gateway(feed.current, services)
                hearing = asyncio.create_task(reported_spend.follow(services.meter, feed.current))
                tending = asyncio.create_task(self._gateway.tend_cache())
                calm_the_collector()
                await send({"type": "lifespan.startup.complete"})
                await receive()
                tending.cancel()
                hearing.cancel()
        await send({"type": "lifespan.shutdown.complete"})


def calm_the_collector() -> None:
    """By default it runs every few calls, and at times walks all that was imported, pausing every stream."""
    gc.freeze()
    gc.set_threshold(20_000)


async def state() -> tuple[Meter, Store, Shelf]:
    if not settings.REDIS_URL:
        return MemoryMeter(*await asyncio.to_thread(spend_so_far)), MemoryStore(), MemoryShelf()
    from routing.execution import redis_meter, redis_store  # slow to import, and mostly not needed

    client = redis_store.connect(settings.REDIS_URL)
    return redis_meter.RedisMeter(client), redis_store.RedisStore(client), redis_store.RedisShelf(client)


def spend_so_far() -> tuple[Spend, Spend]:
    """With whatever the last process left in the spool."""
    from routing.ledger import queries, writer

    writer.Writer(settings.SPOOL_DIR).drain()
    today = datetime.now(UTC).date()
    return queries.spend(today), queries.spend(today, "reported_cost")
