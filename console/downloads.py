"""WSGI does not tell a view that its caller has left, so a cancelled export would run to its end."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from console.gateway.exchange import Receive, Scope

ABANDONED = "pointsman.abandoned"


@contextmanager
def watching_download(scope: Scope, receive: Receive) -> Iterator[None]:
    """Watching takes the request's body, so it is only for a GET, whose body no view reads."""
    if scope["method"] != "GET":
        yield
        return
    watch = asyncio.create_task(disconnect(receive))
    scope[ABANDONED] = watch.done
    try:
        yield
    finally:
        watch.cancel()


async def disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def abandoned(environ: dict[str, Any]) -> bool:
    ask: Callable[[], bool] | None = environ.get("asgi.scope", {}).get(ABANDONED)
    return ask is not None and ask()
