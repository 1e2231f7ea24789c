"""Finds the header and the rows in CSV as spreadsheets save it."""

import csv
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import NamedTuple

from benchmark.tasks import sheet
from benchmark.tasks.documents import Names
from benchmark.tasks.problems import Invalid, Unreadable, shown
from benchmark.tasks.spec import TaskSpec
from models_registry.spreadsheet import unguarded
from models_registry.words import some

csv.field_size_limit(sys.maxsize)

DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 100
COLUMNS = Names(*sheet.COLUMNS)
MISTAKEN = {"kind": "check", "class": "task_class"}
LINE = re.compile(r".*\n|.+")
SEP_LINE = re.compile(rf'"?sep=([{DELIMITERS}]).*\n', re.IGNORECASE)
DAMAGED = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!|ERROR!|N/A)|\d[.,]\d{1,5}E\+\d\d")
BAD_QUOTE = (
    "A cell opens with a quotation mark that is not closed where the cell ends. "
    'Put the whole cell in quotation marks, and double those inside it ("")'
)


class Header(NamedTuple):
    row: int
    delimiter: str
    cells: list[str]
    columns: dict[int, str]  # the known ones, by position

    def missing(self) -> list[str]:
        names = self.columns.values()
        asks = "instruction" in names or "request" in names
        return [
            name for name, there in (("instruction", asks), ("expected", "expected" in names)) if not there
        ]


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """The rows that hold anything, numbered as a spreadsheet shows them. None is one with a bad quote."""
    lines = (line[0] for line in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        before = reader.line_num
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield number, None
            if reader.line_num > before + 1:  # it ran on, so there is no telling where the next row starts
                return
        else:
            if "".join(row).strip():
                yield number, row


def header_of(text: str, delimiters: str) -> Header:
    """The first row that names the columns needed, or failing that, the one that names most."""
    candidates = [
        Header(number, delimiter, row, columns)
        for delimiter in delimiters
        for number, row in islice(records(text, delimiter), MOST_TITLE_ROWS)
        if (columns := {at: name for at, cell in enumerate(row or ()) if (name := COLUMNS.find(cell[:100]))})
        and row
    ]
    if not candidates:
        raise Unreadable(
            "The file does not begin with [ or { as JSON does, and no row names the columns. "
            "Begin a sheet with a row such as: task_class, instruction, expected."
        )
    complete = [header for header in candidates if not header.missing()]
    if complete:
        return min(complete, key=lambda header: header.row)
    return max(candidates, key=lambda header: len(header.columns))


def check_header(header: Header, defaults: Mapping[str, str], notes: list[str]) -> None:
    """Raises `Unreadable`."""
    names = list(header.columns.values())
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
        notes.append(f"Columns that were ignored: {some([shown(cell) for cell in unknown])}.")
    if faults:
        raise Unreadable(" ".join(faults), f"Row {header.row}")


def tasks(
    text: str, defaults: Mapping[str, str], notes: list[str]
) -> Iterator[tuple[str, TaskSpec | Invalid]]:
    """Each row's place, and its task or what is wrong with it. Raises `Unreadable`."""
    declared = SEP_LINE.match(text)
    if declared:
        text = text[declared.end() :]  # a spreadsheet does not show this line as a row
    header = header_of(text, declared[1] if declared else DELIMITERS)
    check_header(header, defaults, notes)
    width = max(at for at, cell in enumerate(header.cells, 1) if cell.strip())
    unnamed = [at for at, cell in enumerate(header.cells[:width]) if not cell.strip()]
    doubts: defaultdict[str, list[str]] = defaultdict(list)
    for number, row in records(text, header.delimiter):
        if number < header.row:
            doubts["Rows above the header were ignored"].append(str(number))
        elif row is None:
            yield f"Row {number}", Invalid({"": BAD_QUOTE})
        elif row != header.cells:
            for doubt in dict.fromkeys(doubts_about(row, header, unnamed)):
                doubts[doubt].append(str(number))
            yield f"Row {number}", task_in(row, header, width, defaults)
    notes += [f"{doubt} (row{'s' * (len(rows) > 1)} {some(rows)})." for doubt, rows in doubts.items()]


def task_in(row: list[str], header: Header, width: int, defaults: Mapping[str, str]) -> TaskSpec | Invalid:
    if stray := next((cell for cell in row[width:] if cell.strip()), None):
        return Invalid(
            {
                "": f"The row has more cells than the header: {shown(stray)} is in no column. "
                f"Name its column, or put text that holds {header.delimiter!r} in quotation marks"
            }
        )
    cells = {name: unguarded(row[at]) for at, name in header.columns.items() if at < len(row) and row[at]}
    try:
        return sheet.task_from(cells, defaults, decimal_commas=header.delimiter == ";")
    except Invalid as error:
        return error


def doubts_about(row: list[str], header: Header, unnamed: list[int]) -> Iterator[str]:
    """What may be as its author meant it, and may not."""
    if unnamed and any(row[at].strip() for at in unnamed if at < len(row)):
        yield "Cells in a column without a name were ignored"
    if len(row) > len(header.cells) and row[len(header.cells) - 1].strip() and not row[-1].strip():
        yield f"Check that no stray {header.delimiter!r} has moved cells along in rows longer than the header"
    for cell in filter(None, row):
        if cell[0] == "'" and unguarded(cell) != cell:
            yield "An apostrophe that keeps a spreadsheet from running a cell as a formula was taken off"
        elif cell[0] in "#123456789" and DAMAGED.fullmatch(cell):
            yield "Check cells such as #NAME? or 1.23E+15, where a spreadsheet may have changed the text"
    lines = header.delimiter.join(row).split("\n")
    if len(lines) > 1 and all(line.count(header.delimiter) == len(row) - 1 for line in lines):
        yield "Check the quotation marks of a cell that seems to hold whole rows"
