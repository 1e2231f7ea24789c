"""HTTP to providers. aiohttp's connector opens and pools the connections, with TLS and proxies.

Its session is passed by: that layer's objects would add about a third to each call's cost. It offers
cookies, redirects and retries, and a call to a provider must have none of them.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from models_registry.adapters.base import HttpRequest, ProviderError
from models_registry.adapters.receiver import Receiver

TO_CONNECT = aiohttp.ClientTimeout(sock_connect=10)
USUAL_HEADERS = {"User-Agent": "pointsman", "Accept-Encoding": "gzip"}
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Address(NamedTuple):
    route: aiohttp.ClientRequest  # it is never sent: it tells the connector where to go
    target: str


class Connections:
    def __init__(self) -> None:
        self._connector = aiohttp.TCPConnector(limit=0)
        self._address = lru_cache(maxsize=1024)(address)
        self._head = lru_cache(maxsize=256)(head)

    async def close(self) -> None:
        await self._connector.close()

    async def send(self, request: HttpRequest, proxy: str | None) -> tuple[Connection, Receiver]:
        """Whoever gets these must `release` them."""
        to, body = self._address(request.url, proxy), request.body
        try:
            connection = await self._connector.connect(to.route, [], TO_CONNECT)
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None
        try:
            if not (transport := connection.transport) or transport.is_closing():
                raise ProviderError("cut_off")
            lines = self._head(to, tuple(request.headers.items()))  # only now has it a proxy's password
            if not isinstance(receiver := transport.get_protocol(), Receiver):
                receiver = Receiver(transport)
            if body is None:
                receiver.ask(b"GET %b\r\n" % lines)
            else:
                receiver.ask(b"POST %bContent-Length: %d\r\n\r\n%b" % (lines, len(body), body))
        except BaseException:
            connection.close()
            raise
        return connection, receiver


def address(text: str | URL, proxy: str | None) -> Address:
    try:
        url, through = URL(text), URL(proxy) if proxy else None
    except ValueError:
        raise aiohttp.InvalidURL(text) from None
    route = aiohttp.ClientRequest("GET", url, headers=USUAL_HEADERS, proxy=through)
    return Address(route, str(route.url) if through and not route.is_ssl() else url.raw_path_qs)


def head(to: Address, headers: tuple[tuple[str, str], ...]) -> bytes:
    """A request's first lines, from after its method."""
    merged = to.route.headers.copy()
    merged.update(headers)
    lines = [f"{to.target} HTTP/1.1", *(f"{name}: {value}" for name, value in merged.items())]
    if any(map(CONTROL.search, lines)):
        raise ProviderError("bad_request", detail={"message": "A header has a control character in it."})
    return "\r\n".join([*lines, ""]).encode()


def release(connection: Connection, receiver: Receiver) -> None:
    if connection.transport and not receiver.is_reusable():
        connection.transport.abort()
        connection.close()
    else:
        connection.release()
