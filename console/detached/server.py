"""The detached gateway's ASGI app: the same gateway, with the console as its source and its sink."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from console.detached.follower import Follower
from console.detached.link import HttpLink
from console.gateway.errors import GatewayError
from console.gateway.exchange import Exchange, Receive, Scope, Send
from console.lifespan import live, running
from routing.execution.store import MemoryShelf, MemoryStore

CHECKING_IN, DELIVERING = "Checking in", "Delivering records"
PAUSE_SECONDS = {CHECKING_IN: 1, DELIVERING: 0.5}
RETRY_SECONDS = {CHECKING_IN: 1, DELIVERING: 3}
GREETING_SECONDS = 2
FAREWELL_SECONDS = 5


class Detached:
    def __init__(self, follower: Follower, connect: Callable[[], HttpLink]) -> None:
        self._follower, self._connect = follower, connect

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await live(self._life(), receive, send)
        elif scope["path"].startswith("/api/"):  # `choose` too, whose outcomes only the console takes
            await Exchange(scope, receive, send).fail(
                GatewayError(404, "unknown_route", "Ask the console for this.")
            )
        else:
            await self._gateway(scope, receive, send)

    async def greet(self) -> None:
        """Before the first call. Raises `Trouble` only if there is no kept snapshot to go on with."""
        follower = self._follower
        async with self._connect() as link:
            if follower.revision is None:
                await follower.check_in(link)
            else:
                await follower.carry_out(CHECKING_IN, partial(follower.check_in, link, GREETING_SECONDS))

    @asynccontextmanager
    async def _life(self) -> AsyncIterator[None]:
        follower = self._follower
        state = follower.outbox.directory, follower.meter, MemoryStore(), MemoryShelf()
        async with self._connect() as link:
            # Apart, so that a backlog of records never holds up a change.
            chores = {
                DELIVERING: partial(follower.outbox.deliver, link),
                CHECKING_IN: partial(follower.check_in, link),
            }
            async with running(follower.current, *state) as self._gateway:
                tasks = [asyncio.create_task(self._repeat(*each)) for each in chores.items()]
                yield
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
            with suppress(TimeoutError):
                async with asyncio.timeout(FAREWELL_SECONDS):
                    for each in chores.items():
                        await follower.carry_out(*each)

    async def _repeat(self, chore: str, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            went_well = await self._follower.carry_out(chore, work)
            await asyncio.sleep((PAUSE_SECONDS if went_well else RETRY_SECONDS)[chore])
