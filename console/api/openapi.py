"""What the OpenAPI schema needs beyond what django-ninja can tell from the routes."""

from typing import Any

from ninja import NinjaAPI

from console.api import choose
from console.api.shapes.base import Error


def gives(shape: Any, summary: str, tag: str) -> dict[str, Any]:
    return {"response": {200: shape, 400: Error}, "summary": summary, "tags": [tag]}


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        """Generated clients name their methods after it."""
        return str(operation.view_func.__name__)

    def get_openapi_schema(self, **options: Any) -> Any:
        schema = super().get_openapi_schema(**options)
        choose.add_to(schema)
        for path in schema["paths"].values():
            for operation in path.values():
                complete(operation)
        return schema


def complete(operation: dict[str, Any]) -> None:
    responses = operation["responses"]
    responses["4XX"] = responses.pop(400) | {"description": "Bad input, a wrong key or a wrong role"}
    for parameter in operation["parameters"]:
        if either := parameter["schema"].get("anyOf"):
            parameter["schema"] = either[0]  # the other is null, which a query string cannot say
        if parameter["name"] == "format":
            responses[200]["content"]["text/csv"] = {"schema": {"type": "string"}}
