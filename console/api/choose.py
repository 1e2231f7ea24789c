"""Describes `choose` to OpenAPI. The gateway serves it, so django-ninja does not know of it."""

from typing import Any

import msgspec
from pydantic import TypeAdapter

from console.api.bodies import described
from console.api.shapes.decisions import Advised, AdvisedInFull
from console.gateway.choose import PATH, Question

COMPONENT = "#/components/schemas/{model}"
DESCRIPTION = """For the keys of callers and admins; a session will not do.
A recorded decision for an agent that calls the provider itself. Unless `keep_own_model` is true, call
`model_id` at `provider`. Then report the call's `usage` as its outcome."""
EXAMPLE = {"task_class": "extraction", "model": "auto", "context_tokens": 1000, "needs": ["json_mode"]}


def add_to(schema: dict[str, Any]) -> None:
    answer = TypeAdapter(AdvisedInFull | Advised).json_schema(ref_template=COMPONENT, mode="serialization")
    components = schema["components"]
    components["schemas"] = answer.pop("$defs") | components["schemas"]
    error = {"$ref": COMPONENT.format(model="Error")}
    schema["paths"][PATH] = {
        "post": {
            "operationId": "choose",
            "summary": "Choose a model for a call of your own",
            "description": DESCRIPTION,
            "tags": ["Decisions"],
            "security": [{"KeyAuth": []}],
            "parameters": [],
            "responses": {
                status: {"description": "OK", "content": {"application/json": {"schema": shape}}}
                for status, shape in ((200, answer), (400, error))
            },
            **described(msgspec.json.schema(Question)["$defs"]["Question"], EXAMPLE),
        }
    }
