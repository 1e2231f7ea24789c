"""A cell's value as the text that its author would have typed."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from openpyxl.cell.read_only import ReadOnlyCell

DIGITS_KEPT = 15  # by Excel
LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
PLAIN_FORMAT = re.compile(r"(0+)(?:\.(0+))?")
ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")

AS_DATE = "Dates and times were read as 2027-01-31 and 14:30; for another spelling, type them as text"
AS_NUMBER = "Numbers were read without the units, separators or rounding that the sheet shows"
TOO_LONG = f"Check numbers of more than {DIGITS_KEPT} digits, of which a spreadsheet keeps only the first"


class Doubtful(str):
    """It may not be what the sheet shows."""

    doubt: str


class Faulty(str):
    """It has no value, which matters only in a column that is read."""

    cause: str


def doubtful(text: str, doubt: str) -> Doubtful:
    cell = Doubtful(text)
    cell.doubt = doubt
    return cell


def faulty(text: str, cause: str) -> Faulty:
    cell = Faulty(text)
    cell.cause = cause
    return cell


def text_in(cell: ReadOnlyCell) -> str:
    match cell.value:
        case None:
            return ""
        case str(error) if cell.data_type == "e":
            return faulty(error, f"The cell shows the error {error}")
        case bool(ticked):
            return "TRUE" if ticked else "FALSE"
        case int() | float() as number:
            return as_number(number, cell.number_format or "General")
        case date() | time() | timedelta() as moment:
            return doubtful(as_moment(moment), AS_DATE)
    return ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), str(cell.value))


def as_number(value: float, number_format: str) -> str:
    """0.1 + 0.2 is 0.3, as the sheet shows. A format such as 000 or 0.00 gives 007 and 12.50."""
    number = Decimal(f"{value:.{DIGITS_KEPT}g}")
    if number.adjusted() >= DIGITS_KEPT:
        return doubtful(f"{Decimal(str(value)):f}", TOO_LONG)
    if number_format.lower() in ("general", "@"):
        return f"{number:f}"
    if "%" in LITERALS.sub("", number_format):
        return f"{number.scaleb(2):f}%"
    if plain := PLAIN_FORMAT.fullmatch(number_format):
        padded = f"{number:0{len(number_format) + (number < 0)}.{len(plain[2] or '')}f}"
        if Decimal(padded) == number:
            return padded
    return doubtful(f"{number:f}", AS_NUMBER)


def as_moment(moment: date | time | timedelta) -> str:
    if isinstance(moment, timedelta):
        minutes, seconds = divmod(round(abs(moment.total_seconds())), 60)
        sign = "-" if moment < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    if isinstance(moment, datetime):
        return f"{moment.date()} {as_moment(moment.time())}".removesuffix(" 00:00")
    return f"{moment:%H:%M:%S}".removesuffix(":00") if isinstance(moment, time) else str(moment)
