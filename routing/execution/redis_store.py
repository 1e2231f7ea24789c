"""What several gateway processes keep in Redis. While it is away, calls go on without these."""

import asyncio
import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import RedisError, exceptions
from redis.asyncio import BlockingConnectionPool, Redis

log = logging.getLogger(__name__)

PREFIX = "pointsman:"
TIMEOUT_SECONDS = 1
CONNECT_SECONDS = 0.25
PING_SECONDS = 0.1

BY_EXPIRY, ABOUT, BYTES = SHELF_KEYS = [f"{PREFIX}cache:{name}" for name in ("expiry", "about", "bytes")]
SHELF = """
local by_expiry, about, bytes = unpack(KEYS)
local now, most, name, value, owner, seconds = unpack(ARGV)
local function drop(name)
  redis.call('DECRBY', bytes, string.match(redis.call('HGET', about, name) or '0', '^%d+'))
  redis.call('HDEL', about, name)
  redis.call('ZREM', by_expiry, name)
  redis.call('DEL', name)
end
if name then drop(name) end
if value then
  redis.call('SET', name, value, 'EX', seconds)
  redis.call('ZADD', by_expiry, now + seconds, name)
  redis.call('HSET', about, name, #value .. ' ' .. owner)
  redis.call('INCRBY', bytes, #value)
end
while true do
  local first, expiry = unpack(redis.call('ZRANGE', by_expiry, 0, 0, 'WITHSCORES'))
  if not first then return end
  if tonumber(expiry) > tonumber(now) and tonumber(redis.call('GET', bytes)) <= tonumber(most) then return end
  drop(first)
end
"""


class Away(RedisError):
    """It is in the log already."""


class Wary(Redis):
    """Once Redis has failed to answer, no call waits for it until it has answered a ping."""

    _pinging: asyncio.Task[None] | None = None

    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        if self._pinging:
            raise Away
        try:
            return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]
        except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
            if not self._pinging:
                log.warning("Redis is away, so calls under a limit are refused: %s", error)
                self._pinging = asyncio.create_task(self._await_return())
            raise Away from error

    async def _await_return(self) -> None:
        while True:
            with suppress(RedisError):
                await super().execute_command("PING")  # type: ignore[no-untyped-call]
                log.warning("Redis is back.")
                self._pinging = None
                return
            await asyncio.sleep(PING_SECONDS)


def connect(url: str) -> Redis:
    pool = BlockingConnectionPool.from_url(
        url, timeout=TIMEOUT_SECONDS, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=CONNECT_SECONDS
    )
    return Wary(connection_pool=pool)


@contextmanager
def going_on_without() -> Iterator[None]:
    try:
        yield
    except Away:
        pass
    except RedisError as error:
        log.warning("Redis could not be used: %s", error)


class RedisStore:
    def __init__(self, client: Redis) -> None:
        self._redis = client

    async def get(self, key: str) -> bytes | None:
        with going_on_without():
            value = await self._redis.get(PREFIX + key)
            return value if isinstance(value, bytes) else None
        return None

    async def set(self, key: str, value: bytes, seconds: int) -> None:
        with going_on_without():
            await self._redis.set(PREFIX + key, value, ex=seconds)


class RedisShelf:
    def __init__(self, client: Redis) -> None:
        self._redis, self._change = client, client.register_script(SHELF)
        self.get = RedisStore(client).get

    async def put(self, key: str, value: bytes, owner: str, seconds: int, most_bytes: int) -> None:
        with going_on_without():
            await self._change(SHELF_KEYS, [time.time(), most_bytes, PREFIX + key, value, owner, seconds])

    async def trim(self, owners: Collection[str], most_bytes: int) -> None:
        with going_on_without():
            await self._change(SHELF_KEYS, [time.time(), most_bytes])
            async for name, about in self._redis.hscan_iter(ABOUT, count=1000):
                if about.partition(b" ")[2].decode() not in owners:
                    await self._change(SHELF_KEYS, [time.time(), most_bytes, name])
