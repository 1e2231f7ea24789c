"""Graders of JSON and of tool calls."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from referencing.exceptions import Unresolvable

from benchmark.grading.answers import Call, Grade, json_in, quoted, tidy
from benchmark.grading.checks import ExpectedCall, JsonFields, JsonSchema, ToolCall
from models_registry.words import counted, some
from routing.schemas import breach

SCHEMA_SECONDS = 2


def fields(check: JsonFields, text: str) -> Grade:
    try:
        problem = difference(check.expected, json_in(text), any_order=check.any_order)
    except ValueError as error:
        problem = str(error)
    return Grade(not problem, problem or "Every expected field has its value.")


def difference(expected: Any, given: Any, place: str = "", any_order: bool = False) -> str:
    """The first thing that is wrong, or nothing."""
    differ = partial(difference, any_order=any_order)
    where = place.removeprefix(".") or "The answer"
    if isinstance(expected, dict) and isinstance(given, dict):
        found = (differ(value, given.get(name), f"{place}.{name}") for name, value in expected.items())
    elif isinstance(expected, list) and isinstance(given, list):
        if len(expected) != len(given):
            return f"{where} should have {counted(len(expected), 'item')}, and has {len(given):,}."
        if any_order:
            missing = unmatched(expected, given, lambda wanted, item: not differ(wanted, item))
            return f"{where} lacks {quoted(missing[0])}." if missing else ""
        pairs = enumerate(zip(expected, given, strict=True), 1)
        found = (differ(wanted, item, f"{place}[{number}]") for number, (wanted, item) in pairs)
    else:
        return "" if same(expected, given) else f"{where} should be {quoted(expected)}, not {quoted(given)}."
    return next(filter(None, found), "")


def same(expected: Any, given: Any) -> bool:
    if isinstance(expected, str) and isinstance(given, str):
        return tidy(expected).casefold() == tidy(given).casefold()
    return bool(expected == given) and isinstance(expected, bool) == isinstance(given, bool)


def unmatched(wanted: Sequence[Any], given: Sequence[Any], fits: Callable[[Any, Any], bool]) -> list[Any]:
    """Pairs them one to one. The most demanding go first, so that a loose one cannot take their match."""
    left, missing = list(given), []
    for each in sorted(wanted, key=lambda each: -len(str(each))):
        match = next((index for index, item in enumerate(left) if fits(each, item)), None)
        if match is None:
            missing.append(each)
        else:
            del left[match]
    return missing


def schema(check: JsonSchema, text: str) -> Grade:
    try:
        error = breach(check.expected, json_in(text), SCHEMA_SECONDS, formats=True)
    except ValueError as problem:
        return Grade(False, str(problem))
    except (Unresolvable, TimeoutError, RecursionError) as problem:
        return Grade(False, f"The schema could not be applied: {quoted(str(problem))}.")
    if error:
        return Grade(False, f"At {error.json_path}, the answer breaks the schema: {quoted(error.message)}.")
    return Grade(True, "The answer follows the schema.")


def tool_calls(check: ToolCall, calls: list[Call], text: str) -> Grade:
    wanted, made = (some([call.name for call in each]) or "no tool" for each in (check.expected, calls))
    if sorted(call.name for call in check.expected) != sorted(call.name for call in calls):
        return Grade(False, f"Expected a call to {wanted}, but the answer calls {made}.")
    if not calls and not text:
        return Grade(False, "The answer is empty.")
    if missing := unmatched(check.expected, calls, lambda wanted, call: not fault(wanted, call)):
        faults = (fault(missing[0], call) for call in calls if call.name == missing[0].name)
        return Grade(False, next(filter(None, faults), f"A call to {missing[0].name} is missing."))
    return Grade(True, f"The answer calls {made}, as expected.")


def fault(wanted: ExpectedCall, call: Call) -> str:
    if call.name != wanted.name:
        return f"{call.name} is not {wanted.name}."
    try:
        return difference(wanted.arguments, json.loads(call.arguments or "{}"), call.name, any_order=True)
    except ValueError, RecursionError:
        return f"The arguments of {call.name} are not valid JSON."
