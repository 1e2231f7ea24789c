import asyncio
from collections.abc import Callable

from asgiref.sync import sync_to_async
from django.db.models import Model, QuerySet

from benchmark.models import Task


class Shelf[Row: Model]:
    """Reads a task or a captured call as it is about to be sent, so that one that has since gone is not.

    Those that are wanted at the same moment share a query.
    """

    def __init__(self, available: Callable[[], QuerySet[Row]]) -> None:
        self._available = available
        self._wanted: set[int] = set()
        self._reading: asyncio.Task[dict[int, Row]] | None = None

    async def take(self, pk: int) -> Row | None:
        self._wanted.add(pk)
        self._reading = self._reading or asyncio.create_task(self._read())
        return (await self._reading).get(pk)

    async def _read(self) -> dict[int, Row]:
        wanted, self._wanted, self._reading = self._wanted, set(), None
        return await sync_to_async(lambda: self._available().in_bulk(wanted))()


def current_tasks() -> QuerySet[Task]:
    """One that was given another agent has a new version, and so is no longer among them."""
    return Task.objects.filter(current=True)
