"""The bodies of requests. Routes read them as the gateway does, so OpenAPI has to be told about them."""

from typing import Annotated, Any, Self

import msgspec
from django.http import HttpRequest
from pydantic import BaseModel, Field, model_validator

from console.api.shapes.base import about
from console.gateway.errors import GatewayError, Headers
from console.gateway.hints import CheckHints
from models_registry.prices import MAX_TOKENS

Count = Annotated[int, Field(ge=0, le=MAX_TOKENS)]


class Tokens(BaseModel, extra="forbid", strict=True):
    """`input` includes `cached` and `cache_write`, and `output` includes `reasoning`."""

    input: Count
    output: Count
    cached: Count = 0
    cache_write: Count = 0
    reasoning: Count = 0
    cache_write_1h: Count = 0

    @model_validator(mode="after")
    def parts_fit(self) -> Self:
        if self.cached + self.cache_write > self.input or self.reasoning > self.output:
            raise ValueError("`input` must include `cached` and `cache_write`, and `output` `reasoning`")
        return self


class Outcome(BaseModel, extra="forbid", strict=True):
    """The caller's verdict, and the facts of a call that it made itself."""

    passed: Annotated[bool | None, about("Whether the answer was good enough.")] = None
    usage: Annotated[Tokens | None, about("After `choose`: the tokens that the call used.")] = None
    model: Annotated[
        Annotated[str, Field(min_length=1, max_length=300)] | None,
        about("After `choose`: the model that answered, if it is not the one that the agent was told."),
    ] = None

    @model_validator(mode="after")
    def says_something(self) -> Self:
        if self.passed is None and self.usage is None:
            raise ValueError("Give `passed`, `usage` or both")
        return self


def body_of(request: HttpRequest) -> bytes:
    if "Transfer-Encoding" in request.headers:
        raise GatewayError(411, "length_required", "Send the body with a Content-Length, not in chunks.")
    return request.body


def described(schema: dict[str, Any], example: dict[str, Any]) -> dict[str, Any]:
    content = {"application/json": {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}}


def outcome_schema() -> dict[str, Any]:
    """With its one definition in place, since a reference would be read from the root of the document."""
    schema = Outcome.model_json_schema()
    schema["properties"]["usage"]["anyOf"][0] = schema.pop("$defs")["Tokens"]
    return schema


OUTCOME = described(outcome_schema(), {"passed": False})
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


def headers_of(request: HttpRequest) -> Headers:
    """As ASGI has them."""
    return [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
