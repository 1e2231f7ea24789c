"""Evidence and configuration files, from their bytes to their schemas."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, get_args

from django.core.exceptions import ValidationError
from pydantic import BaseModel

from benchmark.grading.values import storable
from console.actions import problems
from models_registry.files.names import Names
from models_registry.files.syntax import json_in, toml_in
from models_registry.files.text import Unreadable, text_of


def from_json[Schema: BaseModel](raw: bytes, schema: type[Schema]) -> Schema:
    with readable():
        return validated(json_in(text_of(problems.within_limit(raw), [])), schema)


def from_toml[Schema: BaseModel](raw: bytes, schema: type[Schema], notes: list[str]) -> Schema:
    with readable():
        return validated(toml_in(text_of(problems.within_limit(raw), notes)), schema)


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise ValidationError(error.with_place()) from None
    except RecursionError:
        raise ValidationError("The file is nested too deeply.") from None


def validated[Schema: BaseModel](document: Any, schema: type[Schema]) -> Schema:
    if not isinstance(document, dict | ValueError):
        raise ValidationError(
            f'The file must hold one object: {{"{next(iter(schema.model_fields))}": [...]}}.'
        )
    check_text(document)
    document = respelt(document, schema)
    with problems.at():
        return schema.model_validate(document)


def check_text(value: Any, *place: str | int) -> None:
    """An escape can write a character that a database cannot store."""
    if isinstance(value, str) and not value.isprintable():
        with problems.at(problems.place(*place)):
            storable(value)
    elif isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            check_text(step, *place)
            check_text(each, *place, step)


def respelt(value: Any, schema: type[BaseModel], *place: str | int) -> Any:
    """With each field under its proper name: `Task Class` and `taskClass` become `task_class`."""
    if isinstance(value, ValueError):
        raise ValidationError({problems.place(*place): f"{value}."})
    if isinstance(value, list) and isinstance(place[-1], str):
        return [respelt(each, schema, *place, index) for index, each in enumerate(value)]
    if not isinstance(value, dict):
        return value
    (names, nested), fields = outline(schema), {}
    for given, each in value.items():
        name = names.find(given) or given
        if name in fields:
            raise ValidationError({problems.place(*place, name): "This is there more than once."})
        fields[name] = respelt(each, nested[name], *place, name) if name in nested else each
    return fields


@cache
def outline(schema: type[BaseModel]) -> tuple[Names, dict[str, type[BaseModel]]]:
    """Its fields' names, and the schemas of those that hold an entry or a list of them."""
    nested = {
        name: kind
        for name, field in schema.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }
    return Names(*schema.model_fields), nested
