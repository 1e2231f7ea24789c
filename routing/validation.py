"""What the documents that users write have in common: settings, policies, tasks and evidence."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, get_args

from packaging.version import Version
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from models_registry.files.dates import day_in
from routing.scoring.snapshot import TASK_CLASS_PATTERN


class Strict(BaseModel):
    """Refuses unknown fields, which are mostly typing mistakes."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def unambiguous(cls, value: Any, info: ValidationInfo) -> Any:
        """pydantic would read `true` as 1, 0 as a day in 1970, and "128.000" as 128."""
        annotation = cls.model_fields[info.field_name or ""].annotation
        wanted = (annotation, *get_args(annotation))
        if isinstance(value, bool) and bool not in wanted:
            raise ValueError("This cannot be true or false")
        if int in wanted and isinstance(value, str) and "." in value:
            raise ValueError("Write a whole number, without separators")
        if date in wanted and value not in (None, "") and not isinstance(value, date):
            return day_in(value)
        return value


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def checked_version(text: str) -> str:
    Version(text)
    return text


def as_list(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def checked_class(name: str) -> str:
    if not re.fullmatch(TASK_CLASS_PATTERN, name):
        raise ValueError("A task class has only a to z, digits, - and _, up to 64 of them")
    return name


Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1, max_length=251, pattern=r"^[^\x00-\x1f\x7f]*$")]
TaskClassName = Annotated[str, AfterValidator(checked_class), BeforeValidator(lower_case)]
SuiteVersion = Annotated[str, Field(max_length=40), AfterValidator(checked_version)]


def refuse_repeats(names: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"“{twice[0]}” is there more than once.")


def merge(document: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A JSON merge patch. TOML has no null, so an empty string also resets a value."""
    refuse_repeats(map(lower_case, changes))
    merged = dict(document)
    for given, value in changes.items():
        name = lower_case(given)
        if value is None or value == "":
            if name in merged:
                del merged[name]
            else:
                merged[name] = None  # so that a mistyped name is still refused
        elif isinstance(value, dict):
            old = merged.get(name)
            merged[name] = merge(old if isinstance(old, dict) else {}, value)
        else:
            merged[name] = value
    return merged
