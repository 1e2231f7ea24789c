"""JSON and TOML, with the cause of a fault in words for whoever typed it."""

import json
import re
import tomllib
from collections import Counter
from decimal import Decimal
from typing import Any

from models_registry.files.quoting import shown
from models_registry.files.text import Unreadable

# What comes before the place where a parser stops, what comes after it, and the slip that they show.
SLIPS = (
    (r"\d,?\Z", r",?\d", "a number has a comma in it; write it as 1234.5"),
    (r"", r"[“”„‘’]", 'a quotation mark is curly; use a straight one (")'),
    (r"", r"[^\S \t\r\n]", "a space is not a plain one; type it again"),
)
JSON_SLIPS = (
    *SLIPS,
    (r"", r",\s*[\]}]", "a comma comes before the closing bracket"),
    (r"", r"//|/\*|#", "it cannot have comments"),
    (r"", r"'", "text needs double quotation marks"),
)
TOML_SLIPS = (*SLIPS, (r"= *\d+(\.\d+)?\Z", r"[/.-]\d+", "a date or a version needs quotation marks"))
NEARBY = 200


class NotJson(Unreadable):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"This is not valid JSON: {cause}.", f"Line {line}" if line else "")


def slip_at(text: str, position: int, slips: tuple[tuple[str, str, str], ...]) -> str | None:
    before, after = text[max(position - NEARBY, 0) : position], text[position : position + NEARBY]
    return next(
        (slip for end, start, slip in slips if re.match(start, after) and re.search(end, before)), None
    )


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any] | ValueError:
    """The fault takes the object's place, to be raised where its entry and field are known."""
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
    return ValueError(f"The key {shown(name)} is there more than once")


def as_written(number: str) -> Decimal | float:
    """An answer that is expected to be 12.50 keeps its last zero."""
    return float(number) if "e" in number.lower() else Decimal(number)


DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, parse_float=as_written)


def json_in(text: str, decoder: json.JSONDecoder = DECODER) -> Any:
    """Raises `NotJson`."""
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 30].partition("\n")[0]
        said = error.msg.replace("Extra data", "more follows its end").removesuffix(" at")
        cause = slip_at(text, error.pos, JSON_SLIPS) or said[0].lower() + said[1:]
        raise NotJson(f"{cause}, at {shown(rest) if rest.strip() else 'the end'}", error.lineno) from None
    except RecursionError:
        raise NotJson("it is nested too deeply") from None
    except ValueError, ArithmeticError:
        raise NotJson("a number has too many digits") from None


def toml_in(text: str) -> dict[str, Any]:
    """Raises `Unreadable`, which quotes nothing, since a line may hold a secret."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if place := re.search(r"\(at line (\d+), column (\d+)\)$", cause):
            line = text.split("\n")[int(place[1]) - 1]
            if slip := slip_at(line, int(place[2]) - 1, TOML_SLIPS):
                cause = f"{slip} {place[0]}"
        raise Unreadable(f"The file is not valid TOML: {cause}.") from None
