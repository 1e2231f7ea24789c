"""The text and JSON that a task may hold: what every database and every kind of tasks file can keep."""

import json
import math
import re
from decimal import Decimal
from typing import Any

MOST_LEVELS = 64
SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("This holds a NUL character (\\u0000), which cannot be stored")
    if not text.isascii() and (half := SURROGATE.search(text)):
        raise ValueError(f"This holds half of a character (\\u{ord(half[0]):x}), which cannot be stored")
    return text


def finite(number: float | Decimal) -> float:
    if not math.isfinite(number):
        raise ValueError("This holds NaN, Infinity or a number that is too large")
    return float(number)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def as_text(value: Any) -> Any:
    """In JSON, people write 42 or true for the text that they expect."""
    if isinstance(value, str):
        return with_newlines(storable(value)).strip()  # forms and spreadsheets change line ends at will
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, float):
        finite(value)
    return json.dumps(value) if isinstance(value, int | float) else value


def as_indented_text(value: Any) -> Any:
    """The same, but the first line keeps its indent, which matters in code and tables."""
    text = as_text(value)
    if not (text and isinstance(value, str)):
        return text
    return with_newlines(value[: len(value) - len(value.lstrip())]).rpartition("\n")[2] + text


def as_json(value: Any, level: int = 1) -> Any:
    """A copy that is made of JSON's own types."""
    if isinstance(value, str):
        return storable(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        return finite(value)
    if level > MOST_LEVELS:
        raise ValueError(f"This is nested more than {MOST_LEVELS} levels deep")
    if isinstance(value, dict):
        return {storable(str(name)): as_json(each, level + 1) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each, level + 1) for each in value]
    raise value if isinstance(value, ValueError) else ValueError("This is not JSON")
