"""Reads a task from JSON as people write it."""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

from pydantic import ValidationError

from benchmark.grading.checks import All, ExpectedCall, Single, as_list
from benchmark.tasks.problems import Invalid, by_column
from benchmark.tasks.spec import TaskSpec
from models_registry.files.names import Names
from models_registry.files.quoting import shown
from models_registry.files.syntax import NotJson, json_in

CHECKS = (*get_args(Single), All)
KINDS = Names(*(check.model_fields["kind"].default for check in CHECKS))
JSON_KINDS = ("json", "schema", "tool_call", "all")
CHECK_FIELDS = Names(*(name for check in CHECKS for name in check.model_fields))
CALL_FIELDS = Names(*ExpectedCall.model_fields)
TASK_FIELDS = Names(*TaskSpec.model_fields, *CHECK_FIELDS.values())
ALL_FIELDS = TASK_FIELDS.proper | CALL_FIELDS.proper
HINTS = Names("task_class", "agent")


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
            fields["expected"] = json_in(fields["expected"])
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
