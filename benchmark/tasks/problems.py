"""What is wrong with a task or a tasks file, in words for its author."""

from collections.abc import Container

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from models_registry.files.quoting import printable

MOST_CHARACTERS = 300
PLAINER = {
    "missing": "This is required",
    "string_type": "This must be text",
    "string_unicode": "This holds half of a character, which cannot be stored",
    "string_too_short": "This cannot be empty",
    "string_too_long": "This may have up to {max_length:,} characters",
    "string_pattern_mismatch": "This must be one line, without tabs",
    "too_short": "This cannot be empty",
    "too_long": "This is too long: the limit is {max_length:,}",
    "greater_than_equal": "This must be at least {ge:,}",
    "less_than_equal": "This may be up to {le:,}",
    "finite_number": "This cannot be NaN or Infinity",
    "union_tag_invalid": "An `all` check cannot hold another",
    "value_error": "{error}",
}
WANTED = {
    "int": "a whole number",
    "decimal": "a number, such as 1234.5",
    "bool": "true or false",
    "list": "a JSON list",
    "dict": "a JSON object",
    "model": "a JSON object",
}


class Invalid(ValueError):
    """What is wrong with one task, by column or field; under "" if it is the task as a whole."""

    def __init__(self, by_column: dict[str, str]) -> None:
        self.by_column = {name: sentence(said) for name, said in by_column.items()}
        super().__init__(
            " ".join(f"{name}: {said}" if name else said for name, said in self.by_column.items())
        )


def sentence(said: str) -> str:
    said = printable(said, MOST_CHARACTERS)
    return said if said.endswith((".", "?", "…")) else f"{said}."


def by_column(error: ValidationError, fields: Container[str]) -> dict[str, str]:
    """Among `fields`, pydantic's paths name the kinds and types that it tried, which are left out."""
    found: dict[str, str] = {}
    for each in error.errors():
        path = [
            f"entry {step + 1}" if isinstance(step, int) else step
            for step in each["loc"]
            if isinstance(step, int) or step in fields
        ]
        if len(path) > 1 and path[0] == "check":
            del path[0]
        column, *within = path or [""]
        found.setdefault(column, (f"In {', '.join(within)}: " if within else "") + cause_of(each))
    return found


def cause_of(error: ErrorDetails) -> str:
    kind = error["type"]
    if kind == "extra_forbidden":
        return f"This does not apply to a check of the kind {error['loc'][-2]}"
    if kind in PLAINER:
        return PLAINER[kind].format_map(error.get("ctx", {}))
    wanted = WANTED.get(kind.partition("_")[0])
    return f"This must be {wanted}" if wanted else error["msg"]
