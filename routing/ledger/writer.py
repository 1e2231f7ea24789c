"""Moves records from the spool to the database.

It keeps its place only in memory. After a crash it reads each file from the start, and the database
ignores what it has already. A file is deleted once nobody can append to it and all of it is stored.
"""

import fcntl
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from routing.ledger.load import Line, load
from routing.ledger.outcomes import take_up_early_ones
from routing.ledger.record import skim
from routing.ledger.retention import prune
from routing.ledger.spool import SUFFIX

log = logging.getLogger(__name__)

BATCH_BYTES = 4 * 2**20


@dataclass
class Place:
    offset: int = 0
    intents: dict[str, Line] = field(default_factory=dict)  # the latest of each call still open
    damaged: bool = False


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
                if not drain_file(path, place):
                    self._places[path] = place
            take_up_early_ones()
            prune(self._directory)


def drain_file(path: Path, place: Place) -> bool:
    """Whether the file is done with."""
    with path.open("rb") as file:
        finished = is_abandoned(file)  # asked first, so that no line can follow the last one read
        end = file.seek(0, 2)
        file.seek(place.offset)
        while place.offset < end and (lines := file.readlines(BATCH_BYTES)):
            torn = not lines[-1].endswith(b"\n")
            load(closed_records(lines[:-1] if torn else lines, place))
            if torn:
                break
    if not finished:
        return False
    load(list(place.intents.values()))
    if place.damaged:
        log.error("Some lines of %s could not be read. The rest is stored, and the file is kept.", path.name)
        path.rename(path.with_suffix(".damaged"))
    else:
        path.unlink()
    return True


def is_abandoned(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def closed_records(lines: list[bytes], place: Place) -> list[Line]:
    records: list[Line] = []
    for line in lines:
        place.offset += len(line)
        try:
            record = skim(line)
        except ValueError:
            place.damaged = True
            continue
        if record.open:
            place.intents[record.id] = (record, line)
        else:
            place.intents.pop(record.id, None)
            records.append((record, line))
    return records
