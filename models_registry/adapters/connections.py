"""HTTP on aiohttp's connector, writer and parser.

Its session is passed by: that layer's objects would add about a quarter to each call's cost. It offers
cookies, redirects and retries, and a call to a provider must have none of them.
"""

import asyncio
from functools import lru_cache
from typing import NamedTuple

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import RawResponseMessage, StreamWriter
from yarl import URL

from models_registry.adapters.base import HttpRequest

TO_CONNECT = aiohttp.ClientTimeout(sock_connect=10)


class Address(NamedTuple):
    route: aiohttp.ClientRequest  # it is never sent: it tells the connector where to go
    target: str


class Connections:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._connector = aiohttp.TCPConnector(limit=0)
        self._address = lru_cache(maxsize=1024)(address)

    async def close(self) -> None:
        await self._connector.close()

    async def send(self, request: HttpRequest, proxy: str | None) -> Connection:
        """Whoever gets the connection must `release` it."""
        route, target = self._address(request.url, proxy)
        try:
            connection = await self._connector.connect(route, [], TO_CONNECT)
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None
        try:
            assert connection.protocol is not None
            connection.protocol.set_response_params(read_until_eof=True)
            headers = route.headers.copy()
            headers.update(request.headers)
            if request.body is not None:
                headers["Content-Length"] = str(len(request.body))
            writer = StreamWriter(connection.protocol, self._loop)
            await writer.write_headers(
                f"{'GET' if request.body is None else 'POST'} {target} HTTP/1.1", headers
            )
            # Not waited for, since a provider may answer before it has read it all.
            await writer.write(request.body or b"", drain=False)
        except BaseException:
            connection.close()
            raise
        return connection


def address(text: str | URL, proxy: str | None) -> Address:
    try:
        url, through = URL(text), URL(proxy) if proxy else None
    except ValueError:
        raise aiohttp.InvalidURL(text) from None
    route = aiohttp.ClientRequest("GET", url, headers={"User-Agent": "pointsman"}, proxy=through)
    return Address(route, str(route.url) if through and not route.is_ssl() else url.raw_path_qs)


async def response_on(connection: Connection) -> tuple[RawResponseMessage, aiohttp.StreamReader]:
    assert connection.protocol is not None
    while True:
        head, content = await connection.protocol.read()
        if head.code >= 200:
            return head, content


def release(connection: Connection, answered: bool) -> None:
    """It is used again only if the whole request went out, and the whole response came back."""
    transport = connection.transport
    if transport and (not answered or transport.get_write_buffer_size()):
        transport.abort()
        connection.close()
    else:
        connection.release()
