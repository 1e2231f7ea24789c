"""Reads a spool file's records: the closed ones in order, then the intents of calls that died.

However often a file is read, and in whatever steps, that sequence is the same.
"""

import fcntl
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from msgspec import Raw, Struct, json

from routing.ledger.record import Record, skim

log = logging.getLogger(__name__)

LEFT_OUT = Raw(b"null")

Line = tuple[Record, bytes]


class Glance(Struct):
    """Most intents are never read further than this."""

    id: str
    decision: Raw
    open: bool = False


glance = json.Decoder(Glance).decode


@dataclass
class Bookmark:
    offset: int = 0
    intents: dict[str, tuple[Raw, bytes]] = field(default_factory=dict)  # the latest of each call still open
    damaged: bool = False
    finished: bool = False  # nobody can append to the file, and all of it has been read
    _decoded: dict[bytes, list[Line]] = field(default_factory=dict)

    def unfinished(self) -> list[Line]:
        """A writer may ask at every round, so a long call's intent is decoded only the first time."""
        self._decoded = {
            line: self._decoded.get(line) or self.skimmed([line]) for _, line in self.intents.values()
        }
        return [*found for found in self._decoded.values()]

    def skimmed(self, lines: list[bytes]) -> list[Line]:
        records = []
        for line in lines:
            try:
                records.append((skim(line), line))
            except ValueError:
                self.damaged = True
        return records


def unread(path: Path, bookmark: Bookmark, batch_bytes: int) -> Iterator[list[Line]]:
    if bookmark.finished:
        return
    with path.open("rb") as file:
        abandoned = is_abandoned(file)  # asked first, so that no line can follow the last one read
        end = file.seek(0, 2)
        file.seek(bookmark.offset)
        while bookmark.offset < end and (lines := file.readlines(batch_bytes)):
            torn = not lines[-1].endswith(b"\n")
            yield closed_records(lines[:-1] if torn else lines, bookmark)
            if torn:
                break
    if abandoned:
        bookmark.finished = True
        yield bookmark.unfinished()


def discard(path: Path, bookmark: Bookmark) -> None:
    if bookmark.offset < path.stat().st_size:
        log.error("%s ends in a torn line, which is left out. The lines before it are stored.", path.name)
    if bookmark.damaged:
        log.error("Some lines of %s could not be read. The rest is stored, and the file is kept.", path.name)
        path.rename(path.with_suffix(".damaged"))
    else:
        path.unlink()


def is_abandoned(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def closed_records(lines: list[bytes], bookmark: Bookmark) -> list[Line]:
    closed = []
    for line in lines:
        bookmark.offset += len(line)
        try:
            seen = glance(line)
        except ValueError:
            bookmark.damaged = True
            continue
        if seen.open:
            bookmark.intents[seen.id] = (seen.decision, line)
        elif (intent := bookmark.intents.pop(seen.id, None)) and seen.decision == LEFT_OUT:
            closed.append(line.replace(b',"decision":null', b',"decision":%b' % intent[0], 1))
        else:
            closed.append(line)
    return bookmark.skimmed(closed)
