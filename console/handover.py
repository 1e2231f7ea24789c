"""Lets a page hand a call over to the gateway, so that none of Django's few threads waits for a model.

The view checks who is asking and leaves a `Handover` in the ASGI scope. Its own response is held back,
and the call is made on the event loop, where the browser's leaving is noticed at once.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, MutableMapping
from dataclasses import dataclass
from typing import Any

import msgspec

from console.downloads import disconnect
from console.gateway import inside
from console.gateway.app import Gateway
from console.gateway.controls import Key
from console.gateway.exchange import Receive, Scope, Send
from console.gateway.inside import News
from models_registry.adapters.base import ChatBody

HANDOVER = "pointsman.handover"
LINES = "application/x-ndjson"

App = Callable[[Scope, Receive, Send], Awaitable[None]]


@dataclass
class Handover:
    """A `live` one is answered with lines of `News`. For any other the view is asked again, with `reply`."""

    key: Key
    body: ChatBody
    live: bool
    posted: Any = None  # what the view needs to show its form again
    reply: News | None = None


async def serve(console: App, gateway: Gateway, scope: Scope, receive: Receive, send: Send) -> None:
    async def send_unless_handed_over(message: MutableMapping[str, Any]) -> None:
        if HANDOVER not in scope:
            await send(message)

    await console(scope, receive, send_unless_handed_over)
    if not (handover := scope.get(HANDOVER)):
        return
    await until_browser_leaves(
        receive, relay(gateway, handover, send) if handover.live else fetch(gateway, handover)
    )
    if handover.reply:
        await console({**scope, "method": "GET"}, receive, send)


async def fetch(gateway: Gateway, handover: Handover) -> None:
    handover.reply = await inside.ask_whole(gateway, handover.key, handover.body)


async def relay(gateway: Gateway, handover: Handover, send: Send) -> None:
    async def tell(news: News) -> None:
        await send({"type": "http.response.body", "body": line(news), "more_body": True})

    headers = [
        (b"content-type", LINES.encode()),
        (b"x-content-type-options", b"nosniff"),
        (b"cache-control", b"no-store"),
        (b"x-accel-buffering", b"no"),
    ]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await inside.ask(gateway, handover.key, handover.body, tell)
    await send({"type": "http.response.body"})


def line(news: News) -> bytes:
    return msgspec.json.encode(news) + b"\n"


async def until_browser_leaves(receive: Receive, work: Coroutine[None, None, None]) -> None:
    async def watch() -> None:
        await disconnect(receive)
        working.cancel()

    async with asyncio.TaskGroup() as group:
        working, watching = group.create_task(work), group.create_task(watch())
        working.add_done_callback(lambda _: watching.cancel())
