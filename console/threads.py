"""Runs Django as WSGI in a few threads, which callers that send or read slowly must not all take."""

from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any
from wsgiref.types import WSGIApplication
from wsgiref.util import FileWrapper

from a2wsgi import WSGIMiddleware
from django.core.exceptions import BadRequest

from console.gateway.exchange import CallerLeft, Exchange, Receive, Scope, Send

THREADS = 10
SMALL_BODY_BYTES = 64 * 2**10
FILE_PIECE_BYTES = 128 * 2**10
LARGE_FILES = ("/static/plotly/", "/static/ninja/")


class Threads:
    """A small body arrives before its request gets a thread. Large transfers have threads of their own."""

    def __init__(self, django: WSGIApplication) -> None:
        pools: list[Any] = [WSGIMiddleware(in_large_pieces(django), THREADS) for _ in range(3)]
        self._pages, self._uploads, self._downloads = pools

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        length = 0 if scope["method"] == "GET" else exchange.declared_length
        if length > SMALL_BODY_BYTES:
            await self._uploads(scope, never_cut_short(receive), send)
            return
        pool = self._downloads if scope["path"].startswith(LARGE_FILES) else self._pages
        with suppress(CallerLeft):
            await pool(scope, given(await exchange.body() if length else b""), send)


def in_large_pieces(django: WSGIApplication) -> Any:
    """Each piece of a file crosses from its thread to the event loop, and Django's are of 4 KiB."""
    offer = {"wsgi.file_wrapper": lambda file, _: FileWrapper(file, FILE_PIECE_BYTES)}
    return lambda environ, start_response: django(environ | offer, start_response)


def given(body: bytes | bytearray) -> Receive:
    async def receive() -> MutableMapping[str, Any]:
        return {"type": "http.request", "body": body}

    return receive


def never_cut_short(receive: Receive) -> Receive:
    """WSGI would take the part that came for the whole, and a view would act on it."""

    async def checked() -> MutableMapping[str, Any]:
        if (message := await receive())["type"] == "http.disconnect":
            raise BadRequest("The caller left before it had sent its whole request.")
        return message

    return checked
