"""Moves records from the spool to the database.

It keeps its place only in memory. After a crash it reads each file from the start, and the database
ignores what it has already. A file is deleted once nobody can append to it and all of it is stored.
"""

import fcntl
from pathlib import Path

from routing.ledger.load import load
from routing.ledger.outcomes import take_up_early_ones
from routing.ledger.reading import Place, discard, unread
from routing.ledger.retention import prune
from routing.ledger.spool import SUFFIX

BATCH_BYTES = 4 * 2**20


class Writer:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self._places: dict[Path, Place] = {}

    def drain(self) -> None:
        with (self._directory / "writer.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            for path in self._directory.glob(f"*{SUFFIX}"):
                # Taken out while in use: if storing fails, the file is read again from its start.
                place = self._places.pop(path, None) or Place()
                for lines in unread(path, place, BATCH_BYTES):
                    load(lines)
                if place.finished:
                    discard(path, place)
                else:
                    self._places[path] = place
            take_up_early_ones()
            prune(self._directory)
