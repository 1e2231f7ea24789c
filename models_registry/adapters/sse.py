"""Server-sent events, however the bytes happen to be split."""

from collections.abc import Iterator

from models_registry.adapters.answer import loads
from models_registry.adapters.base import Document, ProviderError

MAX_EVENT_BYTES = 16 * 2**20


class EventSplitter:
    def __init__(self) -> None:
        self._unfinished_line = bytearray()
        self._data: bytes | bytearray = b""

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that `chunk` completes. An empty chunk ends the stream."""
        *lines, rest = (chunk or b"\n\n").split(b"\n")
        if lines and self._unfinished_line:
            lines[0] = bytes(self._unfinished_line) + lines[0]
            self._unfinished_line.clear()
        self._unfinished_line += rest

        events = []
        data = self._data
        for line in lines:
            if line.startswith(b"data:"):
                data = continued(data, line[5:].strip()) if data else line[5:].strip()
            elif data and line in (b"", b"\r"):
                events.append(data if type(data) is bytes else bytes(data))
                data = b""
        self._data = data
        if len(data) + len(self._unfinished_line) > MAX_EVENT_BYTES:
            raise ProviderError("bad_reply")
        return events


def continued(data: bytes | bytearray, line: bytes) -> bytearray:
    """In place, or an event of many lines would take the square of their number."""
    longer = data if type(data) is bytearray else bytearray(data)
    longer += b" " + line
    return longer


class TypedEvents:
    """A stream whose events are JSON objects that name their own `type`."""

    def __init__(self) -> None:
        self._splitter = EventSplitter()

    def events(self, data: bytes) -> Iterator[tuple[Document, bytes]]:
        for event in self._splitter.feed(data):
            if event != b"[DONE]":
                document = loads(event)
                document.setdefault("type", "error")
                yield document, b"event: %b\ndata: %b\n\n" % (document["type"].encode(), event)
