"""Takes a provider's responses off a connection, through the parser that uvicorn uses for requests."""

import asyncio
import ssl
import zlib
from contextlib import suppress

import httptools

from models_registry.adapters.base import ProviderError

MAX_REPLY_BYTES = 64 * 2**20
MAX_HEAD_BYTES = 256 * 2**10  # and of whatever else comes between two pieces of the body
PIECE_BYTES = 256 * 2**10
PACKED_PIECE_BYTES = 16 * 2**10
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Inflater:
    """A body may be several gzip members, as when each event is compressed alone, and may end in padding."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(GZIP_OR_ZLIB)

    def inflate(self, unread: bytearray) -> tuple[int, bytes]:
        """How many bytes it used, and what they came to."""
        packed = bytes(unread[:PACKED_PIECE_BYTES])
        if self._member.eof:
            if padding := len(packed) - len(packed.lstrip(b"\0\r\n ")):
                return padding, b""
            self._member = zlib.decompressobj(GZIP_OR_ZLIB)
        try:
            piece = self._member.decompress(packed, PIECE_BYTES)
        except zlib.error:
            raise ProviderError("bad_reply") from None
        left = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
        return len(packed) - len(left), piece


class Receiver(asyncio.Protocol):
    """It stands in for the pool's own protocol, which needs to hear only that the connection is lost."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._pooled = transport, transport.get_protocol()
        self._tls: ssl.SSLObject | None = transport.get_extra_info("ssl_object")
        self._loop = asyncio.get_running_loop()
        self._waiter: asyncio.Future[None] | None = None
        self._paused = self._lost = False
        self._unread = bytearray()
        self.on_body = self._unread.extend
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        transport.set_protocol(self)

    def ask(self, request: bytes) -> None:
        """The writing is not waited for, since a provider may answer before it has read it all."""
        self.status, self.ended, self._keeps_alive = 0, False, False
        self._room, self._since_body = MAX_REPLY_BYTES, 0
        self._transport.write(request)

    async def head(self) -> None:
        """Until `status` and `headers` are known."""
        while not self.status:
            await self._news()

    async def read(self) -> bytes:
        """The next piece of the body, or nothing once all of it has been read."""
        while self._unread or not self.ended:
            if not self._unread:
                await self._news()
            elif piece := self._take():
                return piece
        return b""

    def is_reusable(self) -> bool:
        """Only if the whole request went out, and the whole response came back and was read."""
        return self._keeps_alive and not (self._unread or self._transport.get_write_buffer_size())

    def _take(self) -> bytes:
        if self._inflater:
            used, piece = self._inflater.inflate(self._unread)
        else:
            used, piece = len(self._unread), bytes(self._unread)
        del self._unread[:used]
        if self._paused and not (self._unread or self._lost):
            self._paused = False
            self._transport.resume_reading()
        self._room -= max(used, len(piece))
        if self._room < 0:
            raise ProviderError("bad_reply")
        return piece

    def _news(self) -> asyncio.Future[None]:
        if self._lost:
            raise ProviderError("cut_off")
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _is_framed(self) -> bool:
        """Otherwise the body ends with its connection."""
        is_chunked = b"chunked" in self.headers.get(b"transfer-encoding", b"").lower()
        return is_chunked or b"content-length" in self.headers

    def _give_up(self) -> None:
        self._lost, self._keeps_alive = True, False
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        before = len(self._unread)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserError, httptools.HttpParserUpgrade:
            self._give_up()
        self._since_body = 0 if len(self._unread) > before else self._since_body + len(data)
        if self._since_body > MAX_HEAD_BYTES:
            self._give_up()
        elif len(self._unread) > PIECE_BYTES and not self._lost:
            self._paused = True
            self._transport.pause_reading()
        self._wake()

    def connection_lost(self, error: Exception | None) -> None:
        if self._tls and not self._lost:  # uvloop drops what it has taken in, if reading was paused
            with suppress(ssl.SSLError, httptools.HttpParserError, httptools.HttpParserUpgrade):
                while data := self._tls.read(PIECE_BYTES):
                    self._parser.feed_data(data)
        if self.status and not self._lost and not self._is_framed():
            self.ended = True
        self._lost = True
        del self._parser  # or each would keep the other, and the buffers, until the collector came
        self._wake()
        self._pooled.connection_lost(error)

    def on_message_begin(self) -> None:
        if self.ended:
            raise httptools.HttpParserError("Nothing was asked.")
        self.headers: dict[bytes, bytes] = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            packed = self.headers.get(b"content-encoding", b"").strip().lower() in (b"gzip", b"deflate")
            self.status, self._inflater = status, Inflater() if packed else None

    def on_message_complete(self) -> None:
        if self.status:
            self.ended, self._keeps_alive = True, self._parser.should_keep_alive()
