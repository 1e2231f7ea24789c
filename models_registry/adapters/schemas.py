"""JSON Schemas for the providers that constrain an answer by a part of the language only."""

from collections.abc import Iterator
from typing import Any

from models_registry.adapters.answer import dumps
from models_registry.adapters.base import ChatBody, Document, Prompt

BY_NAME, LISTED = ("properties", "$defs", "definitions"), ("anyOf", "oneOf", "allOf")
KEPT = {*BY_NAME, *LISTED, "items", "type", "$ref", "enum", "const", "required", "title", "description"}
SILENT = {"additionalProperties", "$schema"}


def wanted_by(body: ChatBody) -> Any:
    match body:
        case {"response_format": {"json_schema": {"schema": dict(schema)}}}:
            return schema
    return None


def children(schema: Document) -> Iterator[Any]:
    for name, value in schema.items():
        if name in BY_NAME and isinstance(value, dict):
            yield from value.values()
        elif name in LISTED and isinstance(value, list):
            yield from value
        elif name == "items":
            yield value


def is_open(schema: Any) -> bool:
    """Whether closing its objects would forbid something that it asks for."""
    if not isinstance(schema, dict):
        return False
    others = schema.get("additionalProperties")
    bare = schema.get("type") == "object" and not schema.get("properties") and others is not False
    return bool(bare or others or schema.get("patternProperties")) or any(map(is_open, children(schema)))


def is_strict(schema: Any) -> bool:
    """Whether OpenAI can enforce it: every object is closed, and requires all that it has."""
    if not isinstance(schema, dict):
        return False
    names = schema.get("properties")
    whole = names is None or (
        schema.get("additionalProperties") is False and {*names} == {*schema.get("required", ())}
    )
    return whole and "allOf" not in schema and all(map(is_strict, children(schema)))


def closed(schema: Any, prompt: Prompt) -> Any:
    """Its objects take no other properties, and what cannot be enforced is asked for in a description."""
    if not isinstance(schema, dict):
        return schema
    result: Document = {}
    for name in (name for name in schema if name in KEPT):
        value = schema[name]
        if name in BY_NAME:
            result[name] = {each: closed(child, prompt) for each, child in value.items()}
        elif name in LISTED:
            result[name.replace("oneOf", "anyOf")] = [closed(child, prompt) for child in value]
        else:
            result[name] = closed(value, prompt) if name == "items" else value
    if "properties" in schema or schema.get("type") == "object":
        result["additionalProperties"] = False
    if rest := {name: value for name, value in schema.items() if name not in KEPT | SILENT}:
        result["description"] = f"{schema.get('description', '')} It must also meet: {dumps(rest)}".strip()
        prompt.note("schema")
    return result
