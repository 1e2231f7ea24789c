"""The file: gzipped lines of JSON. A manifest; then each table's heading, its rows and their count."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any, Literal

import msgspec
from django.core.exceptions import ValidationError
from msgspec import Struct

from console import home
from console.keys import NAMES, Keys

NOT_A_BACKUP = "This is not a backup that this version of Pointsman can read."
DAMAGED = "The backup is damaged or cut short, so nothing was restored."
LONGEST_MANIFEST = 2**20  # bytes
LONGEST_ROW = 2**30


class Manifest(Struct):
    format: Literal["pointsman-backup-1"]
    made_at: str
    keys: Keys
    migrations: list[tuple[str, str]]
    tables: list[str]


class Heading(Struct):
    table: str
    columns: list[str]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterable[Sequence[Any]]


def write(file: IO[bytes], manifest: Manifest, tables: Iterable[Table]) -> Counter[str]:
    """It gives the number of rows in each table."""
    counts: Counter[str] = Counter()
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:

        def put(value: object) -> None:
            packed.write(json.dumps(value, separators=(",", ":")).encode() + b"\n")

        put(msgspec.to_builtins(manifest))
        for table in tables:
            put(msgspec.to_builtins(Heading(table.name, table.columns)))
            for row in table.rows:
                put(row)
                counts[table.name] += 1
            put(counts[table.name])
    return counts


class Archive:
    """Read once, from start to end, so it may be a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self._packed = gzip.GzipFile(fileobj=file, mode="rb")
        try:
            self.manifest = msgspec.convert(self._next(LONGEST_MANIFEST), Manifest)
        except ValidationError, msgspec.ValidationError:
            raise ValidationError(NOT_A_BACKUP) from None
        if not all(re.fullmatch(home.KEY_PATTERN, self.manifest.keys.get(name, "")) for name in NAMES):
            raise ValidationError(NOT_A_BACKUP)

    def tables(self) -> Iterator[Table]:
        for name in self.manifest.tables:
            match self._next():
                case {"table": table, "columns": list(columns)} if table == name:
                    yield Table(name, columns, self._rows(len(columns)))
                case _:
                    raise ValidationError(DAMAGED)
        if self._line():  # reading to the end also checks the checksum
            raise ValidationError(DAMAGED)

    def _rows(self, width: int) -> Iterator[list[Any]]:
        count = 0
        while isinstance(value := self._next(), list) and len(value) == width:
            count += 1
            yield value
        if value != count:
            raise ValidationError(DAMAGED)

    def _next(self, longest: int = LONGEST_ROW) -> Any:
        try:
            return json.loads(self._line(longest))
        except ValueError, RecursionError:
            raise ValidationError(DAMAGED) from None

    def _line(self, longest: int = LONGEST_ROW) -> bytes:
        try:
            return self._packed.readline(longest)
        except EOFError, gzip.BadGzipFile, zlib.error:
            raise ValidationError(DAMAGED) from None
