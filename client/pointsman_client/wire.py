"""HTTP with a deadline for the whole exchange, over connections that are kept open."""

import io
import socket
import ssl
import time
from collections import deque
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

MOST_BYTES = 2**20
MOST_IDLE = 16
IDLE_SECONDS = 50  # less than servers and load balancers keep theirs


def left_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


class HurriedReader(io.RawIOBase):
    """A socket's time-out starts again with each byte, so a server that drips them would never meet it."""

    def __init__(self, sock: socket.socket, deadline: float) -> None:
        self._sock, self._raw, self._deadline = sock, sock.makefile("rb", buffering=0), deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(left_until(self._deadline))
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class HurriedResponse(HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, deadline: float, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp.close()
        self.fp = io.BufferedReader(HurriedReader(sock, deadline))


class Wire:
    def __init__(self, url: str, key: str, ssl_context: ssl.SSLContext | None) -> None:
        parts, key = urlsplit(url), key.strip()
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("The URL must be the router's address, such as https://router.example.com.")
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("The key must be a Pointsman API key.")
        self._tls = (ssl_context or ssl.create_default_context()) if parts.scheme == "https" else None
        self._address = parts.hostname, parts.port or (443 if self._tls else 80)
        self._root = parts.path.rstrip("/").removesuffix("/api/v1").removesuffix("/v1")
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._idle: deque[tuple[HTTPConnection, float]] = deque()

    def post(self, path: str, body: bytes, deadline: float) -> tuple[int, bytes]:
        """Only name resolution can outlast the deadline."""
        if kept := self._kept():
            with suppress(ConnectionError, ssl.SSLEOFError):  # the server had closed it
                return self._exchange(kept, path, body, deadline)
        if self._tls:
            return self._exchange(HTTPSConnection(*self._address, context=self._tls), path, body, deadline)
        return self._exchange(HTTPConnection(*self._address), path, body, deadline)

    def close(self) -> None:
        while kept := self._kept():
            kept.close()

    def _kept(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < IDLE_SECONDS:
                    return connection
                connection.close()
        return None

    def _exchange(
        self, connection: HTTPConnection, path: str, body: bytes, deadline: float
    ) -> tuple[int, bytes]:
        reusable = False
        try:
            if connection.sock is None:
                connection.timeout = left_until(deadline)
                connection.connect()
            connection.sock.settimeout(left_until(deadline))
            connection.response_class = partial(HurriedResponse, deadline=deadline)  # type: ignore[assignment]
            connection.request("POST", self._root + path, body, self._headers)
            with connection.getresponse() as response:
                content = response.read(MOST_BYTES)
                reusable = response.isclosed() and not response.will_close
            return response.status, content
        finally:
            if reusable and len(self._idle) < MOST_IDLE:
                self._idle.append((connection, time.monotonic()))
            else:
                connection.close()
