import asyncio

from benchmark.models import Task


class Shelf:
    """Reads a task as it is about to be sent, so that one that was removed or given another agent is not.

    Those that are wanted at the same moment share a query.
    """

    def __init__(self) -> None:
        self._wanted: set[int] = set()
        self._reading: asyncio.Task[dict[int, Task]] | None = None

    async def take(self, pk: int) -> Task | None:
        self._wanted.add(pk)
        self._reading = self._reading or asyncio.create_task(self._read())
        return (await self._reading).get(pk)

    async def _read(self) -> dict[int, Task]:
        wanted, self._wanted, self._reading = self._wanted, set(), None
        return await Task.objects.filter(current=True).ain_bulk(wanted)
