"""Classifies providers' errors, which nearly all have OpenAI's shape or one close to it."""

import re
from typing import Any

import msgspec

from models_registry.adapters.base import Failure, ProviderError

NO_CREDIT = re.compile("insufficient_quota|credit_balance_exhausted|billing_hard_limit|billing_error")
NO_CREDIT_SAID = re.compile(
    "enforced_spend_limit_reached|credit balance is too low|specified (workspace )?API usage limits"
)
OVERFLOW = re.compile(
    "context_length_exceeded|exceed_context_size_error|maximum context length|prompt is too long"
    "|exceed context limit|input is too long|exceed model maximum|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
BY_STATUS: dict[int, Failure] = {
    401: "denied",
    402: "no_credit",
    403: "denied",
    404: "not_found",
    405: "not_found",
    408: "server_error",
    409: "server_error",
    424: "server_error",
    429: "rate_limited",
}
# For an error inside a stream, which has no status.
BY_TYPE = {
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "throttlingException"), 429),
    "authentication_error": 401,
    "permission_error": 403,
}


def from_response(status: int, body: bytes) -> ProviderError:
    try:
        document = msgspec.json.decode(body)
    except ValueError, RecursionError:
        document = None
    match document:
        case {"error": error} | [{"error": error}, *_]:
            return classified(error, status)
    return classified(document, status)


def classified(error: Any, status: int | None = None) -> ProviderError:
    """`status` is None for an error inside a 200, where some servers put the real one in `code`."""
    detail = error if isinstance(error, dict) else {"message": error} if isinstance(error, str) else {}
    code = detail.get("code")
    named = BY_TYPE.get(str(detail.get("type"))) or BY_TYPE.get(str(code), 500)
    meant = status or (code if isinstance(code, int) else named)
    labels = f"{detail.get('type')} {code}"
    failure: Failure
    if NO_CREDIT.search(labels) or NO_CREDIT_SAID.search(str(detail)):
        failure = "no_credit"
    elif meant == 429 and "request too large" in str(detail.get("message")).lower():
        failure = "too_large"
    elif meant in BY_STATUS:
        failure = BY_STATUS[meant]
    elif OVERFLOW.search(f"{labels} {detail.get('message')}"):
        failure = "overflow"
    elif status is None or status >= 500:
        failure = "server_error"
    else:
        failure = "bad_request" if status >= 400 else "not_found"
    return ProviderError(failure, status, detail=detail)
