"""Checks JSON against a schema that a user wrote, within a time limit and without fetching anything."""

import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

deadline: ContextVar[float] = ContextVar("deadline")


def seconds_left() -> float:
    if (left := deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError("it took too long")
    return left


def timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: seconds_left() and keyword(*arguments)


def pattern(validator: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not regex.search(wanted, value, timeout=seconds_left(), concurrent=True):
        yield ValidationError(f"{value!r} does not match {wanted!r}")


def exact_multiple(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """In floating point, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step!r}")


KEYWORDS = {**Draft202012Validator.VALIDATORS, "pattern": pattern, "multipleOf": exact_multiple}
Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: timed(keyword) for name, keyword in KEYWORDS.items()}
)


def breach(
    schema: dict[str, Any], value: Any, seconds: float, formats: bool = False
) -> ValidationError | None:
    """Raises `TimeoutError`, and whatever a malformed schema leads to."""
    deadline.set(time.monotonic() + seconds)
    checker = Draft202012Validator.FORMAT_CHECKER if formats else None
    validator = Validator(without_dialect(schema), registry=Registry(), format_checker=checker)
    error: ValidationError | None = best_match(validator.iter_errors(value))
    return error


def without_dialect(schema: Any) -> Any:
    """A `$schema` would hand its part to a validator that has no time limit."""
    if isinstance(schema, list):
        return list(map(without_dialect, schema))
    if isinstance(schema, dict):
        kept = (
            (name, each) for name, each in schema.items() if not (name == "$schema" and isinstance(each, str))
        )
        return {name: without_dialect(each) for name, each in kept}
    return schema
