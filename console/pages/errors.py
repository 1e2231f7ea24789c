import sys

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from console.gateway.errors import GatewayError


def problem(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    """HTMX gets plain text, which the page shows as a notice."""
    if request.path.startswith("/api/"):
        error = GatewayError(status, title.lower().replace(" ", "_"), f"{title}.")
        return HttpResponse(error.body(), status=status, content_type="application/json")
    if request.headers.get("HX-Request"):
        return HttpResponse(f"{title}. {advice}", status=status, content_type="text/plain; charset=utf-8")
    return HttpResponse(render_to_string("error.html", {"title": title, "advice": advice}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 400, "Bad request", "It is too large, malformed, or meant for another host.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 403, "Not allowed", "Your role cannot do this. An admin can.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = (
        "Reload the page and try again. Behind a proxy, POINTSMAN_URL must be the address in your browser."
    )
    return problem(request, 403, "This form has expired", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, 404, "Not found", "It may have been removed, or the address may be mistyped.")


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError):
        advice = "It is away, busy or out of room. Try again soon; the server's log has the cause."
        return problem(request, 503, "Database unavailable", advice)
    return problem(request, 500, "Something went wrong", "The server's log has the details.")
