"""Short-lived state that gateway processes keep between calls."""

import time
from typing import Protocol

from cachetools import TLRUCache

MOST_ENTRIES = 100_000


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
