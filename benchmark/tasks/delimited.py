"""Tasks in CSV, as spreadsheets save it."""

import csv
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count

from benchmark.tasks.problems import Invalid
from benchmark.tasks.table import EXAMPLE, Entries, Rows, Table, header_in
from models_registry.files.text import Unreadable

csv.field_size_limit(sys.maxsize)

DELIMITERS = ",;\t|"
LINE = re.compile(r".*\n|.+")
SEP_LINE = re.compile(rf'"?sep=([{DELIMITERS}]).*\n', re.IGNORECASE)
BAD_QUOTE = (
    "A cell opens with a quotation mark that is not closed where the cell ends. "
    'Put the whole cell in quotation marks, and double those inside it ("")'
)


def tasks(text: str, defaults: Mapping[str, str], notes: list[str]) -> Entries:
    """Raises `Unreadable`."""
    declared = SEP_LINE.match(text)
    if declared:
        text = text[declared.end() :]  # a spreadsheet does not show this line as a row
    readings = [
        Table(header, delimiter=delimiter)
        for delimiter in (declared[1] if declared else DELIMITERS)
        if (header := header_in(rows(text, delimiter)))
    ]
    if not readings:
        raise Unreadable(
            f"The file does not begin with [ or {{ as JSON does, and no row names the columns. {EXAMPLE}"
        )
    table = min(readings, key=lambda table: table.header.rank())
    return table.tasks(rows(text, table.delimiter), defaults, notes, partial(doubts_about, table))


def rows(text: str, delimiter: str) -> Rows:
    lines = (line[0] for line in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        before = reader.line_num
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield number, Invalid({"": BAD_QUOTE})
            if reader.line_num > before + 1:  # it ran on, so there is no telling where the next row starts
                return
        else:
            if "".join(row).strip():
                yield number, row


def doubts_about(table: Table, row: list[str]) -> Iterator[str]:
    delimiter, columns = table.delimiter, len(table.header.cells)
    if len(row) > columns and row[columns - 1].strip() and not row[-1].strip():
        yield f"Check that no stray {delimiter!r} has moved cells along in rows longer than the header"
    lines = delimiter.join(row).split("\n")
    if len(lines) > 1 and all(line.count(delimiter) == len(row) - 1 for line in lines):
        yield "Check the quotation marks of a cell that seems to hold whole rows"
