"""Short-lived state that gateway processes keep between calls."""

import time
from collections.abc import Collection
from math import inf
from typing import NamedTuple, Protocol

from cachetools import Cache, TLRUCache

MOST_ENTRIES = 100_000
BYTES_PER_ITEM = 400  # what keeping one costs, beside its value


class Store(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def set(self, key: str, value: bytes, seconds: int) -> None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._entries: TLRUCache[str, tuple[bytes, int]] = TLRUCache(
            MOST_ENTRIES, ttu=lambda _, entry, now: now + entry[1], timer=time.monotonic
        )

    async def get(self, key: str) -> bytes | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    async def set(self, key: str, value: bytes, seconds: int) -> None:
        self._entries[key] = (value, seconds)


class Shelf(Protocol):
    """A store with a bound on its size, whose items each belong to a model."""

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes, owner: str, seconds: int, most_bytes: int) -> None: ...

    async def trim(self, owners: Collection[str], most_bytes: int) -> None:
        """Drops what has expired, what does not fit, and what belongs to none of these."""


class Item(NamedTuple):
    value: bytes
    owner: str
    expires_at: float

    def size(self) -> int:
        return len(self.value) + BYTES_PER_ITEM


class MemoryShelf:
    def __init__(self) -> None:
        self._items: TLRUCache[str, Item] = TLRUCache(
            inf, ttu=lambda _, item, now: item.expires_at, timer=time.monotonic, getsizeof=Item.size
        )

    async def get(self, key: str) -> bytes | None:
        item = self._items.get(key)
        return item.value if item else None

    async def put(self, key: str, value: bytes, owner: str, seconds: int, most_bytes: int) -> None:
        self._items[key] = Item(value, owner, time.monotonic() + seconds)
        self._fit(most_bytes)

    async def trim(self, owners: Collection[str], most_bytes: int) -> None:
        self._items.expire()
        for key in list(self._items):
            # Read as a plain cache's item, which does not count as a use.
            if Cache.__getitem__(self._items, key).owner not in owners:
                self._items.pop(key, None)
        self._fit(most_bytes)

    def _fit(self, most_bytes: int) -> None:
        while self._items.currsize > most_bytes:
            self._items.popitem()
