"""A day, however it is spelt, as long as it can mean only one."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from models_registry.files.quoting import shown

SPELLINGS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
TIME = r"[\sT]\d{1,2}:\d\d.*"
ORDINAL = r"(?<=\d)(?:st|nd|rd|th)\b"
BESIDE_THE_POINT = re.compile(rf"{WEEKDAY}|{TIME}|{ORDINAL}|(?<=sep)t\b|[-/.,]", re.IGNORECASE)


def day_in(value: object) -> date:
    """Raises `ValueError`."""
    text = str(value).strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    bare, days = BESIDE_THE_POINT.sub(" ", text).strip(), set()
    for spelling in SPELLINGS:
        with suppress(ValueError):
            days.add(datetime.strptime(bare, spelling).replace(tzinfo=UTC).date())
    if not days:
        raise ValueError(f"Write {shown(text)} as year-month-day, such as 2027-01-31")
    if len(days) > 1:
        either = " or ".join(map(str, sorted(days)))
        raise ValueError(f"{shown(text)} can be read in two ways. Write it as year-month-day: {either}")
    return days.pop()
