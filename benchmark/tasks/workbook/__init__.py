"""Tasks in an Excel workbook: on every visible sheet that has their columns."""

from collections.abc import Iterator, Mapping
from functools import partial

from benchmark.tasks.problems import Invalid
from benchmark.tasks.table import EXAMPLE, Entries, Header, Rows, Table, header_in
from benchmark.tasks.workbook.book import Sheet, sheets_in
from benchmark.tasks.workbook.values import Doubtful, Faulty
from models_registry.files.quoting import shown
from models_registry.files.text import Unreadable
from models_registry.words import some


def tasks(raw: bytes, most_bytes: int, defaults: Mapping[str, str], notes: list[str]) -> Entries:
    """Raises `Unreadable`."""
    sheets = sheets_in(raw, most_bytes)
    headers = [header_of(sheet) for sheet in sheets]
    if not any(headers):
        raise Unreadable(f"No visible sheet has a row that names the columns. {EXAMPLE}")
    passed_over = [sheet for sheet, header in zip(sheets, headers, strict=True) if not header]
    if hidden := [shown(sheet.title) for sheet in passed_over if sheet.hidden]:
        notes.append(f"Hidden sheets were ignored: {some(hidden)}.")
    if others := [shown(sheet.title) for sheet in passed_over if sheet.rows]:
        notes.append(f"Sheets without the columns of tasks were ignored: {some(others)}.")
    for sheet, header in zip(sheets, headers, strict=True):
        if header:
            table = Table(header, sheet.title if len(sheets) > 1 else "")
            yield from table.tasks(sound_rows(sheet, header), defaults, notes, partial(doubts_about, header))


def header_of(sheet: Sheet) -> Header | None:
    """A sheet that is nearly one of tasks is read, so that a slip in its header does not lose it."""
    header = header_in(sheet.rows)
    return header if header and len(header.columns) > 1 and len(header.missing()) < 2 else None


def sound_rows(sheet: Sheet, header: Header) -> Rows:
    for number, row in sheet.rows:
        faults = {
            header.columns[at]: cell.cause
            for at, cell in enumerate(row)
            if isinstance(cell, Faulty) and at in header.columns
        }
        yield number, Invalid(faults) if faults else row


def doubts_about(header: Header, row: list[str]) -> Iterator[str]:
    return (cell.doubt for at, cell in enumerate(row) if isinstance(cell, Doubtful) and at in header.columns)
