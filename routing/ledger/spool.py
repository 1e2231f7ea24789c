"""Where a gateway process leaves its records: files of JSON lines, each locked for as long as it may grow.

All the lines of one call go to one file. So once a file's lock is free, an intent in it with no record
after it belongs to a call that died with its process.
"""

import fcntl
import os
import time
import uuid
from pathlib import Path

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from routing.ledger.record import Record
from routing.scoring.decision import Decision

SUFFIX = ".jsonl"
SEGMENT_BYTES = 16 * 2**20
SEGMENT_SECONDS = 3600

encode = msgspec.json.Encoder().encode


class Segment:
    def __init__(self, directory: Path) -> None:
        # Locked before it gets its name, so that the writer never takes it for a dead process's.
        draft = directory / f"{uuid.uuid4().hex}.new"
        self._file = draft.open("ab", buffering=0)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        draft.rename(draft.with_suffix(SUFFIX))
        self.size, self.begun_at = 0, time.monotonic()
        self._users = 1

    def write(self, line: bytes) -> None:
        if self._file.write(line) != len(line):
            os.ftruncate(self._file.fileno(), self.size)
            raise OSError("There is no room left for the ledger's spool.")
        self.size += len(line)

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
        self._decision: Decision | None = None

    def append(self, record: Record) -> None:
        if record.decision is not self._decision:  # it is most of each line, and seldom changes
            self._decision, self._encoded = record.decision, Raw(encode(record.decision))
        self._segment.write(encode(replace(record, decision=self._encoded)) + b"\n")

    def release(self) -> None:
        self._segment.release()


class Spool:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self._segment = Segment(directory)

    def hold(self) -> Page:
        if self._segment.size >= SEGMENT_BYTES or time.monotonic() - self._segment.begun_at > SEGMENT_SECONDS:
            full, self._segment = self._segment, Segment(self._directory)
            full.release()
        return Page(self._segment)

    def close(self) -> None:
        self._segment.release()
