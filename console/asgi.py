"""The server's one ASGI app: the gateway first, and Django for whatever is not the gateway's."""

import asyncio
import gc
import os
from contextlib import closing
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from console.gateway.app import Gateway
from console.gateway.exchange import Receive, Scope, Send
from models_registry.adapters.upstream import Upstream
from routing.execution.store import MemoryStore, Store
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
            await self._console(scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        from console.feed import Feed  # it needs Django to be set up

        await receive()
        with closing(await asyncio.to_thread(Feed)) as feed, closing(Spool(settings.SPOOL_DIR)) as spool:
            async with Upstream() as upstream:
                self._gateway = Gateway(feed.current, spool, store(), upstream)
                calm_the_collector()
                await send({"type": "lifespan.startup.complete"})
                await receive()
        await send({"type": "lifespan.shutdown.complete"})


def calm_the_collector() -> None:
    """By default it runs every few calls, and at times walks all that was imported, pausing every stream."""
    gc.freeze()
    gc.set_threshold(20_000)


def store() -> Store:
    if not settings.REDIS_URL:
        return MemoryStore()
    from routing.execution.redis_store import RedisStore  # slow to import, and mostly not needed

    return RedisStore(settings.REDIS_URL)
