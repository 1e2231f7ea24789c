"""The store that several gateway processes share. While Redis is away, calls go on without what it holds."""

import logging

from redis import RedisError
from redis.asyncio import Redis

log = logging.getLogger(__name__)

PREFIX = "pointsman:"
TIMEOUT_SECONDS = 0.25


class RedisStore:
    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(
            url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS
        )

    async def get(self, key: str) -> bytes | None:
        try:
            value = await self._redis.get(PREFIX + key)
        except RedisError as error:
            log.warning("Redis could not be read: %s", error)
            return None
        return value if isinstance(value, bytes) else None

    async def set(self, key: str, value: bytes, seconds: int) -> None:
        try:
            await self._redis.set(PREFIX + key, value, ex=seconds)
        except RedisError as error:
            log.warning("Redis could not be written: %s", error)
