"""Where a gateway process leaves its records: files of JSON lines, each locked for as long as it may grow.

All the lines of one call go to one file. So once a file's lock is free, an intent in it with no record
after it belongs to a call that died with its process.

A decision is most of a line, so a record leaves it out if its latest intent has the same one.

What a full disk does not take waits in memory, and no new call begins until it has been written.
"""

import fcntl
import logging
import time
import uuid
from pathlib import Path

import msgspec
from msgspec.structs import replace

from routing.ledger.record import Record
from routing.scoring.decision import Decision

log = logging.getLogger(__name__)

SUFFIX = ".jsonl"
SEGMENT_BYTES = 16 * 2**20
SEGMENT_SECONDS = 3600

encode = msgspec.json.Encoder().encode


class Segment:
    def __init__(self, directory: Path, behind: set[Segment]) -> None:
        # Locked before it gets its name, so that the writer never takes it for a dead process's.
        draft = directory / f"{uuid.uuid4().hex}.new"
        self._file = draft.open("ab", buffering=0)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        draft.rename(draft.with_suffix(SUFFIX))
        self.size, self.begun_at = 0, time.monotonic()
        self._users, self._unwritten, self._behind = 1, b"", behind

    def write(self, line: bytes) -> None:
        """Raises `OSError` if some of it has to wait."""
        self.size += len(line)
        self._unwritten += line
        try:
            while self._unwritten:
                self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
        except OSError:
            if self not in self._behind:
                self._behind.add(self)
                self.hold()
            raise

    def catch_up(self) -> None:
        self.write(b"")
        self._behind.remove(self)
        self.release()

    def hold(self) -> None:
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            self._file.close()


class Page:
    """The place for one call's lines, until it is released."""

    def __init__(self, segment: Segment) -> None:
        segment.hold()
        self._segment = segment
        self._intended: Decision | None = None

    def append(self, record: Record) -> None:
        """Raises `OSError` for an intent that is not on disk. A call that has ended is still answered."""
        if record.open:
            self._intended = record.decision
        elif record.decision is self._intended:
            record = replace(record, decision=None)
        try:
            self._segment.write(encode(record) + b"\n")
        except OSError as error:
            if record.open:
                raise
            log.error("The record of %s waits in memory until the spool takes it: %s", record.id, error)

    def release(self) -> None:
        self._segment.release()


class Spool:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self._behind: set[Segment] = set()
        self._segment = Segment(directory, self._behind)

    def catch_up(self) -> None:
        """Raises `OSError` if there is still no room for what waits."""
        for segment in list(self._behind):
            segment.catch_up()

    def hold(self) -> Page:
        if self._behind:
            self.catch_up()
        if self._segment.size >= SEGMENT_BYTES or time.monotonic() - self._segment.begun_at > SEGMENT_SECONDS:
            full, self._segment = self._segment, Segment(self._directory, self._behind)
            full.release()
        return Page(self._segment)

    def close(self) -> None:
        try:
            self.catch_up()
        except OSError as error:
            log.error("Records that waited in memory are lost, and their intents stand: %s", error)
        self._segment.release()
