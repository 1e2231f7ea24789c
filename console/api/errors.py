"""Every error has the gateway's shape."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import errors as ninja_errors

from console.actions import problems
from console.gateway import parsing
from console.gateway.errors import GatewayError

EXPECTED = (
    GatewayError,
    ValidationError,
    RequestDataTooBig,
    ninja_errors.ValidationError,
    ninja_errors.AuthenticationError,
    ninja_errors.HttpError,
)


def explained(error: Any) -> GatewayError:
    match error:
        case GatewayError():
            return error
        case ValidationError():
            return GatewayError(400, "invalid_request", problems.one_line(error))
        case ninja_errors.ValidationError():
            said = " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors)
            return GatewayError(400, "invalid_request", said)
        case ninja_errors.AuthenticationError():
            return GatewayError(401, "invalid_api_key", "The API key is missing, wrong or revoked.")
        case ninja_errors.HttpError():
            return GatewayError(error.status_code, "wrong_role", error.message)
    return parsing.too_large()


def respond(request: HttpRequest, error: Any) -> HttpResponse:
    found = explained(error)
    headers = {"WWW-Authenticate": "Bearer"} if found.status == 401 else {}
    return HttpResponse(found.body(), "application/json", found.status, headers=headers)
