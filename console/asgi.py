"""The server's one ASGI app: the gateway first, and Django for whatever is not the gateway's."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from console import handover, readiness
from console.downloads import watching_download
from console.fleet import COUNT_SPEND
from console.gateway.app import Gateway
from console.gateway.exchange import Exchange, Receive, Scope, Send
from console.lifespan import live, running
from console.threads import Threads
from routing.execution.meter import MemoryMeter, Meter, Spend
from routing.execution.store import MemoryShelf, MemoryStore, Shelf, Store
lazy from console import reported_spend
lazy from console.feed import Feed
lazy from console.keeper import Keeper
lazy from routing.execution import redis_meter, redis_store
lazy from routing.ledger import queries, writer


class Application:
    def __init__(self) -> None:
        os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
        django: Any = Threads(get_wsgi_application())
        self._console: Any = ProxyHeadersMiddleware(django, settings.TRUSTED_PROXIES)
        self._readiness = readiness.Readiness(settings.SPOOL_DIR, settings.REDIS_URL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            self._readiness.linger_on_sigterm(float(os.environ.get(readiness.LINGER, 0)))
            await live(self._life(), receive, send)
        elif Gateway.serves(scope["path"]):
            await self._gateway(scope, receive, send)
        elif scope["path"] == readiness.PATH:
            await self._readiness.answer(Exchange(scope, receive, send))
        else:
            if settings.SECURE_SSL_REDIRECT:  # a proxy that does not say otherwise has ended the TLS
                scope["scheme"] = "https"
            scope[COUNT_SPEND] = partial(self._count, asyncio.get_running_loop())
            with watching_download(scope, receive):
                await handover.serve(self._console, self._gateway, scope, receive, send)

    @asynccontextmanager
    async def _life(self) -> AsyncIterator[None]:
        with closing(await asyncio.to_thread(Feed)) as feed, closing(Keeper()) as keeper:
            self._meter, store, shelf = await state()
            async with running(
                feed.current, settings.SPOOL_DIR, self._meter, store, shelf, keeper.offer
            ) as self._gateway:
                hearing = asyncio.create_task(reported_spend.follow(self._meter, feed.current))
                yield
                hearing.cancel()

    def _count(self, loop: asyncio.AbstractEventLoop, spent: Spend) -> None:
        """A detached gateway's spend, from the thread that stored it. Redis hears of it from the ledger."""
        if isinstance(self._meter, MemoryMeter):
            loop.call_soon_threadsafe(self._meter.add, spent)


async def state() -> tuple[Meter, Store, Shelf]:
    if not settings.REDIS_URL:
        return MemoryMeter(*await asyncio.to_thread(spend_so_far)), MemoryStore(), MemoryShelf()
    client = redis_store.connect(settings.REDIS_URL)
    return redis_meter.RedisMeter(client), redis_store.RedisStore(client), redis_store.RedisShelf(client)


def spend_so_far() -> tuple[Spend, Spend]:
    """With whatever the last process left in the spool."""
    writer.Writer(settings.SPOOL_DIR).drain()
    today = datetime.now(UTC).date()
    return queries.spend(today), queries.spend(today, "reported_cost")
