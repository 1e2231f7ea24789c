"""Finds the header and the tasks in rows of text, which come from CSV or from a workbook."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from benchmark.tasks import sheet
from benchmark.tasks.problems import Invalid
from benchmark.tasks.spec import TaskSpec
from models_registry.files.names import Names
from models_registry.files.quoting import shown
from models_registry.files.text import Unreadable
from models_registry.spreadsheet import unguarded
from models_registry.words import some

MOST_TITLE_ROWS = 100
COLUMNS = Names(*sheet.COLUMNS)
MISTAKEN = {"kind": "check", "class": "task_class"}
DAMAGED = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!|ERROR!|N/A)|\d[.,]\d{1,5}E\+\d\d")
EXAMPLE = "Begin a sheet with a row such as: task_class, instruction, expected."

Rows = Iterable[tuple[int, list[str] | Invalid]]  # those that hold anything, as a spreadsheet numbers them
Entries = Iterator[tuple[str, TaskSpec | Invalid]]


class Header(NamedTuple):
    row: int
    cells: list[str]
    columns: dict[int, str]  # the known ones, by position

    def missing(self) -> list[str]:
        names = self.columns.values()
        asks = "instruction" in names or "request" in names
        return [
            name for name, there in (("instruction", asks), ("expected", "expected" in names)) if not there
        ]

    def rank(self) -> tuple[bool, int]:
        """The first row that names the columns needed, or failing that, the one that names most."""
        return (True, -len(self.columns)) if self.missing() else (False, self.row)


def header_in(rows: Rows) -> Header | None:
    candidates = [
        Header(number, row, columns)
        for number, row in islice(rows, MOST_TITLE_ROWS)
        if isinstance(row, list)
        and (columns := {at: name for at, cell in enumerate(row) if (name := COLUMNS.find(cell[:100]))})
    ]
    return min(candidates, key=Header.rank, default=None)


class Table:
    def __init__(self, header: Header, title: str = "", delimiter: str = "") -> None:
        self.header, self.title, self.delimiter = header, title, delimiter
        self.width = max(at for at, cell in enumerate(header.cells, 1) if cell.strip())
        self.unnamed = [at for at, cell in enumerate(header.cells[: self.width]) if not cell.strip()]

    def tasks(
        self,
        rows: Rows,
        defaults: Mapping[str, str],
        notes: list[str],
        more_doubts: Callable[[list[str]], Iterable[str]],
    ) -> Entries:
        """Each row's place, and its task or what is wrong with it. Raises `Unreadable`."""
        self.check_header(defaults, notes)
        doubts: defaultdict[str, list[str]] = defaultdict(list)
        for number, row in rows:
            if number < self.header.row:
                doubts["Rows above the header were ignored"].append(str(number))
            elif isinstance(row, Invalid):
                yield self.place(number), row
            elif row != self.header.cells:
                for doubt in dict.fromkeys((*self.doubts_about(row), *more_doubts(row))):
                    doubts[doubt].append(str(number))
                yield self.place(number), self.task_in(row, defaults)
        for doubt, numbers in doubts.items():
            notes.append(f"{doubt} (row{'s' * (len(numbers) > 1)} {some(numbers)}{self.within}).")

    @property
    def within(self) -> str:
        return f" of {shown(self.title)}" if self.title else ""

    def place(self, row: int) -> str:
        return f"Row {row}{self.within}"

    def check_header(self, defaults: Mapping[str, str], notes: list[str]) -> None:
        header, names = self.header, list(self.header.columns.values())
        unknown = [cell for at, cell in enumerate(header.cells) if cell.strip() and at not in header.columns]
        faults = [
            f"The column {name} is there more than once." for name in sheet.COLUMNS if names.count(name) > 1
        ]
        missing = header.missing()
        if not ("task_class" in defaults or "task_class" in names or "request" in names):
            missing.append("task_class")
        for cell in unknown:
            meant = MISTAKEN.get(cell.strip().casefold()) or COLUMNS.nearest(cell, names)
            if meant and meant not in names:
                faults.append(f"The column {shown(cell)} looks like {meant}. Correct its name, or remove it.")
                names.append(meant)
        for name in missing:
            if name not in names:
                otherwise = " Add one, or choose a class for the whole file." if name == "task_class" else ""
                faults.append(f"There is no {name} column.{otherwise}")
        if unknown:
            notes.append(
                f"Columns{self.within} that were ignored: {some([shown(cell) for cell in unknown])}."
            )
        if faults:
            raise Unreadable(" ".join(faults), self.place(header.row))

    def task_in(self, row: list[str], defaults: Mapping[str, str]) -> TaskSpec | Invalid:
        if stray := next((cell for cell in row[self.width :] if cell.strip()), None):
            said = f"The row has more cells than the header: {shown(stray)} is in no column. Name its column"
            quoting = f", or put text that holds {self.delimiter!r} in quotation marks"
            return Invalid({"": said + quoting if self.delimiter else said})
        columns = self.header.columns.items()
        cells = {name: unguarded(row[at]) for at, name in columns if at < len(row) and row[at]}
        try:
            return sheet.task_from(cells, defaults, decimal_commas=self.delimiter == ";")
        except Invalid as error:
            return error

    def doubts_about(self, row: list[str]) -> Iterator[str]:
        """What may be as its author meant it, and may not."""
        if self.unnamed and any(row[at].strip() for at in self.unnamed if at < len(row)):
            yield "Cells in a column without a name were ignored"
        for cell in filter(None, row):
            if cell[0] == "'" and unguarded(cell) != cell:
                yield "An apostrophe that keeps a spreadsheet from running a cell as a formula was taken off"
            elif cell[0] in "#123456789" and DAMAGED.fullmatch(cell):
                yield "Check cells such as #NAME? or 1.23E+15, where a spreadsheet may have changed the text"
