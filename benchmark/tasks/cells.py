"""Numbers, lists and ticks, as people and spreadsheets write them in a cell."""

import re
from decimal import Decimal
from typing import Any

from models_registry.files.quoting import shown
from models_registry.files.syntax import NotJson, json_in

# A spreadsheet saves TRUE and FALSE in its own language.
YES = {"true", "yes", "y", "1", "1.0", "on", "x", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
NO = {"false", "no", "n", "0", "0.0", "off", "falsch", "faux", "falso", "onwaar"}

MOST_CHARACTERS = 100
CURRENCY = re.compile(r"^([-+]?)[$€£]\s?|\s?[$€£]$")
ACCOUNTANTS_MINUS = re.compile(r"^\((.+)\)$|^(.+)-$")
NUMBER = re.compile(
    r"""(?P<sign>[-+]?)(?=[.,]?\d)
    (?P<whole>\d*|[1-9]\d{0,2}(?P<group>[.,'’\s])\d{3}(?:(?P=group)\d{3})*)
    (?:(?!(?P=group))[.,](?P<fraction>\d*))?
    (?P<exponent>[eE][-+]?\d{1,3})?""",
    re.VERBOSE,
)
EITHER_WAY = re.compile(r"([-+]?[1-9]\d{0,2})([.,])(\d{3})")


def flag(text: str) -> bool:
    word = text.strip().casefold()
    if word not in YES and word not in NO:
        raise ValueError(f"{shown(text)} is neither yes nor no")
    return word in YES


def number(text: str, decimal_commas: bool = False) -> Decimal:
    """`decimal_commas` says that they are likely, so that a dot may mark thousands."""
    signed = ACCOUNTANTS_MINUS.sub(r"-\1\2", text.strip().replace("−", "-"))
    bare = CURRENCY.sub(r"\1", signed)
    if either := EITHER_WAY.fullmatch(bare):
        before, mark, after = either.groups()
        if mark == "," or decimal_commas:
            fraction = f"{before},{after}0" if decimal_commas else f"{before}.{after}"
            raise ValueError(
                f"{shown(text)} can be read in two ways. "
                f"Write {before}{after} for the whole number, or {fraction} for the one with decimals"
            )
    if len(bare) > MOST_CHARACTERS or not (found := NUMBER.fullmatch(bare)):
        raise ValueError(f"{shown(text)} is not a number. Write one such as 1234.5, without a unit")
    whole = found["whole"].replace(found["group"] or " ", "")
    return Decimal(f"{found['sign']}{whole}.{found['fraction'] or ''}{found['exponent'] or ''}")


def whole_number(text: str) -> int:
    if either := EITHER_WAY.fullmatch(text.strip()):
        before, mark, after = either.groups()
        if mark == ".":
            raise ValueError(f"{shown(text)} can be read in two ways. Write {before}{after}, or {before}")
        return int(before + after)
    value = number(text)
    if value != value.to_integral_value() or value.adjusted() > 18:
        raise ValueError(f"{shown(text)} is not a whole number of a usable size")
    return int(value)


def entries(text: str) -> Any:
    if text.lstrip().startswith("["):
        try:
            return json_in(text.strip())
        except NotJson:
            if re.match(r"""[\[\s]+["'“‘]""", text):  # unlike "[redacted]", this was meant to be JSON
                raise
    return [entry for entry in re.split(r"[|\n]", text) if entry.strip()]
