"""How a record is asked for and checked."""

import json
from typing import Any, NamedTuple

from benchmark.grading.checks import JsonFields
from benchmark.suite.example import Example


class Field(NamedTuple):
    meaning: str
    value: Any


def record(material: str, request: str, fields: dict[str, Field], **mistakes: Any) -> Example:
    """`mistakes` are the values that a careless reader would give."""
    expected = {name: field.value for name, field in fields.items()}
    meanings = "\n".join(f'- "{name}": {field.meaning}' for name, field in fields.items())
    return Example(
        material=material,
        instruction=f"{request} Give the answer as one JSON object with these fields:\n{meanings}",
        check=JsonFields(expected=expected, any_order=True),
        right=json.dumps(expected),
        wrong=json.dumps(expected | mistakes),
    )
