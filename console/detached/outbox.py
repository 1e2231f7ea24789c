"""Takes the spool's records to the console.

Records are numbered within their file, and the console counts how many of each file it has, so one that is
sent again is not stored again. A file is deleted only once a signed bulletin counts all of it.
"""

from collections import Counter, deque
from http import HTTPStatus
from itertools import chain, islice
from pathlib import Path

from console.detached.link import Link, Rejected
from console.detached.messages import RECORDS_PATH
from routing.execution.meter import Spend, spend_of
from routing.ledger.reading import Bookmark, Line, discard, unread
from routing.ledger.spool import SUFFIX

BATCH_BYTES = 2**19  # proxies often take no more than twice that
UPLOAD_SECONDS = 60


class Parcel:
    """One spool file on its way."""

    def __init__(self, path: Path, stored: int) -> None:
        self.path = path
        self._tallied = stored  # later records are yet to join `_unconfirmed`
        self._unconfirmed: deque[tuple[int, Spend]] = deque()  # each batch's end, and its cost
        self._rewind(stored)

    def _rewind(self, sent: int) -> None:
        self._bookmark, self._read, self._sent = Bookmark(), 0, sent
        self._waiting: list[bytes] = []

    async def send(self, link: Link) -> None:
        await self._flush(link)
        for lines in unread(self.path, self._bookmark, BATCH_BYTES):
            self._take(lines)
            await self._flush(link)

    def _take(self, lines: list[Line]) -> None:
        first, self._read = self._read, self._read + len(lines)
        self._waiting = [line for _, line in lines[max(self._sent - first, 0) :]]
        if self._read > self._tallied:
            fresh = lines[self._tallied - first :]
            self._unconfirmed.append((self._read, spend_of(record for record, _ in fresh)))
            self._tallied = self._read

    async def _flush(self, link: Link) -> None:
        most = len(self._waiting)
        while batch := self._waiting[:most]:
            try:
                path = f"{RECORDS_PATH}/{self.path.stem}/{self._sent}"
                await link.post(path, b"".join(batch), UPLOAD_SECONDS)
            except Rejected as error:
                if error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and len(batch) > 1:
                    most = len(batch) // 2
                    continue
                if error.status == HTTPStatus.CONFLICT:  # it lacks earlier ones
                    self._rewind(0)
                raise
            self._sent += len(batch)
            del self._waiting[: len(batch)]

    def confirm(self, stored: int) -> Spend:
        """The cost of the records that the console has newly been heard to have."""
        spent: Counter[tuple[str, str]] = Counter()
        while self._unconfirmed and self._unconfirmed[0][0] <= stored:
            spent.update(self._unconfirmed.popleft()[1])
        return spent

    def discard_if_done(self, stored: int) -> bool:
        if done := self._bookmark.finished and stored >= self._read and not self._waiting:
            discard(self.path, self._bookmark)
        return done


class Outbox:
    def __init__(self, directory: Path, stored: dict[str, int]) -> None:
        """`stored` is what the last bulletin before a restart counted."""
        directory.mkdir(exist_ok=True)
        self.directory, self._stored_at_start = directory, stored
        self._parcels: dict[str, Parcel] = {}

    def files(self) -> list[str]:
        return [path.stem for path in self.directory.glob(f"*{SUFFIX}")]

    def left_over(self) -> Spend:
        """The cost of what earlier processes recorded, and the console was not heard to have."""
        spent: Counter[tuple[str, str]] = Counter()
        for name in self.files():
            lines = chain.from_iterable(unread(self._path(name), Bookmark(), BATCH_BYTES))
            unheard = islice(lines, self._stored_at_start.get(name, 0), None)
            spent.update(spend_of(record for record, _ in unheard))
        return spent

    async def deliver(self, link: Link) -> None:
        """A file with a record that the console will not take holds up no other."""
        for name in self.files():
            if name not in self._parcels:
                self._parcels[name] = Parcel(self._path(name), self._stored_at_start.get(name, 0))
        rejection = None
        for parcel in list(self._parcels.values()):
            try:
                await parcel.send(link)
            except Rejected as error:
                if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE):
                    raise
                rejection = error
        if rejection:
            raise rejection

    def confirm(self, stored: dict[str, int]) -> Spend:
        spent: Counter[tuple[str, str]] = Counter()
        for name, parcel in self._parcels.items():
            spent.update(parcel.confirm(stored.get(name, 0)))
        return spent

    def tidy(self, stored: dict[str, int]) -> None:
        for name, parcel in list(self._parcels.items()):
            if parcel.discard_if_done(stored.get(name, 0)):
                del self._parcels[name]

    def _path(self, name: str) -> Path:
        return self.directory / f"{name}{SUFFIX}"
