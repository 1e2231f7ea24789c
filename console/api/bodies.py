"""The bodies of requests. Routes read them as the gateway does, so OpenAPI has to be told about them."""

from typing import Annotated, Any

import msgspec
from django.http import HttpRequest
from pydantic import StrictBool

from console.api.shapes.base import about
from console.gateway.errors import GatewayError
from console.gateway.hints import CheckHints
from routing.options import Strict


class Outcome(Strict):
    """The caller's verdict."""

    passed: Annotated[StrictBool, about("Whether the answer was good enough.")]


def body_of(request: HttpRequest) -> bytes:
    if "Transfer-Encoding" in request.headers:
        raise GatewayError(411, "length_required", "Send the body with a Content-Length, not in chunks.")
    return request.body


def described(schema: dict[str, Any], example: dict[str, Any]) -> dict[str, Any]:
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


OUTCOME = described(Outcome.model_json_schema(), {"passed": False})
SETTINGS = described(
    {"$ref": "#/components/schemas/RoutingOptions"}, {"classes": {"example": {"bar": 0.9, "pin": None}}}
)
CHECK = described(
    {
        "type": "object",
        "description": "A request for `/v1/chat/completions`, with any of its fields.",
        "required": ["model", "messages"],
        "properties": {
            "model": {"type": "string", "description": "`auto`, a model's name or an alias."},
            "messages": {"type": "array", "items": {"type": "object"}},
            "routing": msgspec.json.schema(CheckHints)["$defs"]["CheckHints"],
        },
    },
    {
        "model": "auto",
        "messages": [{"role": "user", "content": "Summarise this."}],
        "routing": {"task_class": "summarising", "input_tokens": 1000, "output_tokens": 500},
    },
)
