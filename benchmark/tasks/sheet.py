"""A task as one row of a sheet, or of the form that edits it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from benchmark.grading.values import with_newlines
from benchmark.tasks import documents
from benchmark.tasks.cells import entries, flag, number, whole_number
from benchmark.tasks.problems import Invalid
from benchmark.tasks.spec import TaskSpec
from models_registry.files.syntax import json_in

__all__ = ["COLUMNS", "Invalid", "cells_in", "cells_of", "task_from"]

COLUMNS = (
    *("id", "task_class", "instruction", "material", "request", "size", "max_output_tokens", "agent"),
    *("check", "expected", "tolerance", "choices", "forbidden", "max_words", "match_case", "any_order"),
)
TEXT_COLUMNS = {"id", "task_class", "instruction", "material", "size", "agent", "check"}
NEEDS_JSON = re.compile(r"^\[|[|\n]")


def cells_of(task: TaskSpec) -> dict[str, str]:
    return cells_in(task.document())


def cells_in(document: dict[str, Any]) -> dict[str, str]:
    """Has every column."""
    values = document | document["check"] | {"check": document["check"]["kind"]}
    if values["check"] in documents.JSON_KINDS:
        values["expected"] = json.dumps(values["expected"], ensure_ascii=False)
    return {column: cell_of(values[column]) if column in values else "" for column in COLUMNS}


def cell_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(
        isinstance(each, str) and not NEEDS_JSON.search(each) for each in value
    ):
        return " | ".join(value)
    return json.dumps(value, ensure_ascii=False)


def task_from(
    cells: Mapping[str, str], defaults: Mapping[str, str] | None = None, decimal_commas: bool = False
) -> TaskSpec:
    """Raises `Invalid`. Only `COLUMNS` are looked at."""
    kind = documents.kind_of(cells.get("check", "").strip() or "exact")
    fields: dict[str, Any] = {}
    problems: dict[str, str] = {}
    for column, text in cells.items():
        if not text or text.isspace():
            continue
        if column in TEXT_COLUMNS:
            fields[column] = text
        elif column in COLUMNS:
            try:
                fields[column] = value_of(with_newlines(text), column, kind, decimal_commas)
            except ValueError as error:
                problems[column] = str(error)
    try:
        task = documents.task_from(fields, defaults or {})
    except Invalid as error:
        if "request" in problems:
            error.by_column.pop("", None)  # it would only say that the request is missing
        raise Invalid(error.by_column | problems) from None
    if problems:
        raise Invalid(problems)
    return task


def value_of(text: str, column: str, kind: str, decimal_commas: bool) -> Any:
    match column, kind:
        case ("request", _) | ("expected", "json" | "schema" | "tool_call" | "all"):
            return json_in(text.strip())
        case ("expected" | "tolerance", "numeric"):
            return number(text, decimal_commas)
        case ("expected", "contains") | ("choices" | "forbidden", _):
            return entries(text)
        case ("max_output_tokens" | "max_words", _):
            return whole_number(text)
        case ("match_case" | "any_order", _):
            return flag(text) or None  # a box that is not ticked suits every kind
    return text
