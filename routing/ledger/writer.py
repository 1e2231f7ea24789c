"""Moves records from the spool to the database.

It keeps its place only in memory. After a crash it reads each file from the start, and the database
ignores what it has already. A file is deleted once nobody can append to it and all of it is stored.
"""

import fcntl
import logging
import math
import time
from pathlib import Path

from django.db import DataError

from routing.ledger import spools
from routing.ledger.load import load
from routing.ledger.outcomes import take_up_early_ones
from routing.ledger.reading import Bookmark, Line, discard, unread
from routing.ledger.record import Record
from routing.ledger.retention import prune
from routing.ledger.spool import SUFFIX

log = logging.getLogger(__name__)

BATCH_BYTES = 4 * 2**20


class Writer:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self._bookmarks: dict[Path, Bookmark] = {}
        self._noted_at = -math.inf

    def drain(self) -> None:
        with (self._directory / "writer.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for path in self._directory.glob(f"*{SUFFIX}"):
                # Taken out while in use: if storing fails, the file is read again from its start.
                bookmark = self._bookmarks.pop(path, None) or Bookmark()
                for lines in unread(path, bookmark, BATCH_BYTES):
                    self._stay_heard()
                    store(lines, bookmark)
                if bookmark.finished:
                    discard(path, bookmark)
                else:
                    self._bookmarks[path] = bookmark
            # `pointsman backup` drains too, and may have finished a file first.
            self._bookmarks = {path: bookmark for path, bookmark in self._bookmarks.items() if path.exists()}
            take_up_early_ones()
            prune(self._directory)

    def _stay_heard(self) -> None:
        """A machine with a long backlog must not be taken for one that has gone."""
        if time.monotonic() - self._noted_at > spools.NOTED_EVERY_SECONDS:
            spools.note(self._directory)
            self._noted_at = time.monotonic()

    def open_calls(self) -> list[Record]:
        """The latest intent of each call that had not ended at the last drain."""
        return [record for bookmark in self._bookmarks.values() for record, _ in bookmark.unfinished()]


def store(lines: list[Line], bookmark: Bookmark) -> None:
    """A record that the database can never take must not hold up the others for ever."""
    try:
        load(lines)
    except (DataError, OverflowError) as error:
        if half := len(lines) // 2:
            store(lines[:half], bookmark)
            store(lines[half:], bookmark)
        else:
            log.error("The ledger cannot hold a value of decision %s: %s", lines[0][0].id, error)
            bookmark.damaged = True
