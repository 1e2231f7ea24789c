"""The requests that a gateway makes of its console."""

from contextlib import suppress
from typing import Protocol, Self

import aiohttp
import msgspec

from console.detached.messages import Trouble
from models_registry.proxies import proxy_for


class Rejected(Trouble):
    def __init__(self, status: int, body: bytes) -> None:
        self.status, reason = status, "It gave no reason."
        with suppress(ValueError, LookupError, TypeError):  # a proxy's page, say
            reason = msgspec.json.decode(body)["error"]
        super().__init__(f"The console answered HTTP {status}. {reason}")


class Link(Protocol):
    async def post(self, path: str, body: bytes, seconds: float) -> bytes:
        """Raises `Trouble`."""


class HttpLink:
    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}"}, proxy=proxy_for(url)
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def post(self, path: str, body: bytes, seconds: float) -> bytes:
        try:
            async with self._session.post(
                f"{self._url}/{path}",
                data=body,
                timeout=aiohttp.ClientTimeout(seconds),
                allow_redirects=False,
            ) as response:
                answer = await response.read()
        except TimeoutError:
            raise Trouble(f"The console at {self._url} did not answer in time.") from None
        except aiohttp.ClientError as error:
            raise Trouble(f"The console at {self._url} could not be reached: {error}") from None
        if response.status != 200:
            raise Rejected(response.status, answer)
        return answer
