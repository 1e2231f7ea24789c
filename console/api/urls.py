"""What programs use beside the REST routes."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.views.decorators.http import require_POST, require_safe

from console.api.access import needs_a_readers_key
from console.api.bodies import body_of
from console.gateway import parsing
from console.gateway.errors import GatewayError
lazy from console.api.mcp.transport import answer
lazy from console.api.metrics import scrape


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    """Open to all, like the schema: neither tells anything of the workspace, and a caller has no login."""
    return render(request, "api/docs.html", {"title": "API reference"})


@needs_a_readers_key
@require_POST
def mcp(request: HttpRequest) -> HttpResponse:
    try:
        parsing.decode(body_of(request))  # for its limits: the SDK would build whatever it is sent
    except GatewayError as error:
        if error.code != "invalid_json":  # JSON-RPC has its own answer to that
            raise
    return answer(request)


@needs_a_readers_key
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    return scrape(request)


urlpatterns = [
    path("api/v1/docs", docs, name="api-docs"),
    re_path("^mcp/?$", mcp, name="mcp"),
    path("metrics", metrics, name="metrics"),
]
