"""Reads a task from JSON as people write it."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError

from benchmark.grading.checks import All, ExpectedCall, Single, as_list
from benchmark.grading.values import MOST_LEVELS
from benchmark.tasks.problems import Invalid, by_column, shown
from benchmark.tasks.spec import TaskSpec


def folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


class Names(dict[str, str]):
    """Finds names in any letter case, and with spaces or hyphens for their underscores."""

    def __init__(self, *names: str) -> None:
        super().__init__({folded(name): name for name in names})
        self.proper = frozenset(names)

    def find(self, given: str) -> str | None:
        return given if given in self.proper else self.get(folded(given))

    def nearest(self, given: str, taken: Collection[str] = ()) -> str | None:
        free = [short for short, name in self.items() if name not in taken]
        return next((self[short] for short in get_close_matches(folded(given[:100]), free, 1, 0.75)), None)


CHECKS = (*get_args(Single), All)
KINDS = Names(*(check.model_fields["kind"].default for check in CHECKS))
JSON_KINDS = ("json", "schema", "tool_call", "all")
CHECK_FIELDS = Names(*(name for check in CHECKS for name in check.model_fields))
CALL_FIELDS = Names(*ExpectedCall.model_fields)
TASK_FIELDS = Names(*TaskSpec.model_fields, *CHECK_FIELDS.values())
ALL_FIELDS = TASK_FIELDS.proper | CALL_FIELDS.proper
HINTS = Names("task_class", "agent")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any] | ValueError:
    """The fault takes the object's place, to be raised where its task and field are known."""
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
    return ValueError(f"The key {shown(name)} is there more than once")


def as_written(number: str) -> Decimal | float:
    """An answer that is expected to be 12.50 keeps its last zero."""
    return float(number) if "e" in number.lower() else Decimal(number)


DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, parse_float=as_written)


class NotJson(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"This is not valid JSON: {cause}.")
        self.line = line


def parsed(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 30].partition("\n")[0]
        cause = error.msg.replace("Extra data", "more follows its end").removesuffix(" at")
        if rest.startswith(("]", "}")) and text[: error.pos].rstrip().endswith(","):
            cause = "a comma comes before the closing bracket"
        where = f"at {shown(rest)}" if rest.strip() else "at the end"
        raise NotJson(f"{cause[0].lower()}{cause[1:]} {where}", error.lineno) from None
    except RecursionError:
        raise NotJson(f"it is nested more than {MOST_LEVELS} levels deep") from None
    except ValueError:
        raise NotJson("a number has too many digits") from None


def fields_of(document: Any, names: Names, what: str) -> dict[str, Any]:
    """Those that have a value, under their proper names."""
    if not isinstance(document, dict):
        raise Invalid(
            {"": str(document) if isinstance(document, ValueError) else f"{what} must be a JSON object"}
        )
    fields: dict[str, Any] = {}
    for given, value in document.items():
        name = names.find(given)
        if name is None:
            meant = names.nearest(given)
            raise Invalid(
                {"": f"{what} has no field {shown(given)}" + (f". Is it {meant}?" if meant else "")}
            )
        if name in fields:
            raise Invalid({name: "This is there more than once"})
        if value is not None and value != "":
            fields[name] = value
    return fields


def kind_of(given: Any) -> str:
    if kind := KINDS.find(given if isinstance(given, str) else ""):
        return kind
    said = f"{shown(given)} is not a kind of check" if isinstance(given, str) else "Name a kind of check"
    raise Invalid({"check": f"{said}. The kinds are {', '.join(KINDS.values())}"})


def check_from(fields: dict[str, Any], within_all: bool = False) -> dict[str, Any]:
    kind = fields["kind"] = kind_of(fields.get("kind", "exact"))
    if kind in JSON_KINDS and isinstance(fields.get("expected"), str):
        with suppress(NotJson):
            fields["expected"] = parsed(fields["expected"])
    if "expected" in fields and (kind == "tool_call" or (kind == "all" and not within_all)):
        fields["expected"] = [
            entry_from(entry, kind, number) for number, entry in enumerate(as_list(fields["expected"]), 1)
        ]
    return fields


def entry_from(entry: Any, kind: str, number: int) -> dict[str, Any]:
    try:
        if kind == "all":
            return check_from(fields_of(entry, CHECK_FIELDS, "A check"), within_all=True)
        return fields_of(entry, CALL_FIELDS, "A tool call")
    except Invalid as error:
        raise Invalid({"expected": f"In entry {number}: {error}"}) from None


def take_check(fields: dict[str, Any]) -> dict[str, Any]:
    """Its fields may be inside `check`, or beside it."""
    given = fields.pop("check", {})
    check = {"kind": given} if isinstance(given, str) else fields_of(given, CHECK_FIELDS, "A check")
    for name in CHECK_FIELDS.values():
        if name in fields:
            if name in check:
                raise Invalid({name: "This is given both in the check and beside it"})
            check[name] = fields.pop(name)
    return check_from(check)


def hints_in(request: Any) -> dict[str, Any]:
    routing = request.get("routing") if isinstance(request, dict) else None
    if not isinstance(routing, dict):
        return {}
    return {name: value for given, value in routing.items() if value and (name := HINTS.find(given))}


def slug_of(name: str) -> str:
    if not name.isascii():
        name = "".join(
            each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each)
        )
    return "_".join(name.split())


def task_from(document: Any, defaults: Mapping[str, Any]) -> TaskSpec:
    """Raises `Invalid`."""
    fields = fields_of(document, TASK_FIELDS, "A task")
    fields = {**defaults, **hints_in(fields.get("request")), **fields}
    fields["check"] = take_check(fields)
    if isinstance(task_class := fields.get("task_class"), str):
        fields["task_class"] = slug_of(task_class)
    try:
        return TaskSpec.model_validate(fields)
    except ValidationError as error:
        raise Invalid(by_column(error, ALL_FIELDS)) from None
