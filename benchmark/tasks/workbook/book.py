"""The sheets of an .xlsx file as rows of text, within a limit on all that it unpacks to."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.cell_range import CellRange

from benchmark.tasks.workbook.values import faulty, text_in
from models_registry.files.text import Unreadable

warnings.filterwarnings("ignore", module="openpyxl")  # of what it would lose if it saved the file

MOST_SHEETS = 100
LEAST_ROW_SIZE = 16  # so that a vast range of empty rows passes the limit too
MERGED = re.compile(rb'mergeCell ref="(\w+:\w+)"')
TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
UNCALCULATED = "This formula has never been calculated. Open the workbook in a spreadsheet, and save it"
NOT_XLSX = "This is not an .xlsx workbook, or it is damaged. Open it, and save it as .xlsx or as CSV."


class Sheet(NamedTuple):
    title: str
    hidden: bool
    rows: list[tuple[int, list[str]]]  # those that hold anything; none if it is hidden


def sheets_in(raw: bytes, most_bytes: int) -> list[Sheet]:
    """Raises `Unreadable`."""
    try:
        return list(Book(raw, most_bytes).sheets())
    except Unreadable:
        raise
    except Exception:  # zipfile and openpyxl raise many kinds for a damaged file
        raise Unreadable(NOT_XLSX) from None


def too_large(most_bytes: int) -> Unreadable:
    return Unreadable(f"The workbook unpacks to more than {most_bytes >> 20} MiB. Split it into several.")


def unpacked(raw: bytes, most_bytes: int) -> bytes:
    """The same archive, uncompressed. openpyxl would inflate a part whole, whatever size it claims."""
    plain = io.BytesIO()
    with ZipFile(io.BytesIO(raw)) as archive, ZipFile(plain, "w") as copy:
        parts = {part.filename: part for part in archive.infolist()}
        if sum(part.file_size for part in parts.values()) > most_bytes:
            raise too_large(most_bytes)
        for name, part in parts.items():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # only these can be read in part
                raise BadZipFile
            with archive.open(part) as content:
                copy.writestr(name, content.read(part.file_size))
    return plain.getvalue()


class Book:
    def __init__(self, raw: bytes, most_bytes: int) -> None:
        self._plain = unpacked(raw, most_bytes)
        self._parts = ZipFile(io.BytesIO(self._plain))
        self._most_bytes, self._size = most_bytes, 0

    def sheets(self) -> Iterator[Sheet]:
        sheets = self._opened(results=False).worksheets
        if len(sheets) > MOST_SHEETS:
            raise Unreadable(f"The workbook has more than {MOST_SHEETS} sheets. Split it into several.")
        for sheet in sheets:
            hidden = sheet.sheet_state != "visible"
            yield Sheet(sheet.title, hidden, [] if hidden else list(self._rows(sheet)))

    def _opened(self, results: bool) -> Workbook:
        """openpyxl gives either formulas or their results, and an absent result looks like an empty cell."""
        book = load_workbook(io.BytesIO(self._plain), read_only=True, data_only=results, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        return book

    @cached_property
    def _results(self) -> Workbook:
        return self._opened(results=True)

    @cached_property
    def _results_are_placeholders(self) -> bool:
        """A program that cannot calculate stores 0, and asks the spreadsheet to do it."""
        return bool(TO_BE_CALCULATED.search(self._parts.read("xl/workbook.xml")))

    def _rows(self, sheet: Any) -> Iterator[tuple[int, list[str]]]:
        results, merged = None, Merged(self._parts.read(sheet._worksheet_path))
        for number, cells in enumerate(sheet.iter_rows(), 1):
            row = [text_in(cell) for cell in cells]
            if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                results = results or enumerate(self._results[sheet.title].iter_rows(), 1)
                stored = next(cells for at, cells in results if at == number)
                for at in formulas:
                    row[at] = self._result(stored[at])
            merged.fill(number, row)
            # A text is stored once, however many cells hold it, so it is counted again here.
            self._size += max(len(row) + sum(map(len, row)), LEAST_ROW_SIZE)
            if self._size > self._most_bytes:
                raise too_large(self._most_bytes)
            while row and not row[-1]:
                row.pop()
            if any(map(str.strip, row)):
                yield number, row

    def _result(self, cell: Any) -> str:
        absent = cell.value is None and cell.data_type != "str"
        if absent or (cell.value == 0 and self._results_are_placeholders):
            return faulty("=…", UNCALCULATED)
        return text_in(cell)


class Merged:
    """A cell that is merged over several rows belongs to each of them."""

    def __init__(self, sheet_xml: bytes) -> None:
        self._from_row: dict[int, list[CellRange]] = defaultdict(list)
        self._open: dict[int, tuple[int, str]] = {}  # by position in a row: the last row, and the text
        for reference in MERGED.findall(sheet_xml):
            cells = CellRange(reference.decode())
            self._from_row[cells.min_row].append(cells)

    def fill(self, number: int, row: list[str]) -> None:
        for cells in self._from_row.get(number, ()):
            if cells.min_col <= len(row):
                self._open[cells.min_col - 1] = cells.max_row, row[cells.min_col - 1]
        self._open = {at: (last, text) for at, (last, text) in self._open.items() if number <= last}
        for at, (_, text) in self._open.items():
            row += [""] * (at + 1 - len(row))
            row[at] = text
