"""Errors, in the shape of the caller's protocol."""

import time
from dataclasses import dataclass, field
from math import ceil

import msgspec

from models_registry.adapters.answer import event_frame
from models_registry.adapters.base import Document, Failure, ProtocolName, ProviderError
from routing.ledger.record import Record, Refusal

Headers = list[tuple[bytes, bytes]]

FINAL = (b"x-should-retry", b"false")
TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
MESSAGES_TYPES = TYPES | {404: "not_found_error", 413: "request_too_large", 504: "timeout_error"}
LAST_EVENT = 2**31 - 1
REFUSAL_STATUS = {
    "model_not_found": 404,
    "blocked": 403,
    "budget_exceeded": 429,
    "rate_limit_exceeded": 429,
    "limits_unavailable": 503,
    "ledger_unavailable": 503,
}
WORTH_WAITING_SECONDS = 60
FAILURE_STATUS: dict[Failure, int] = {"rate_limited": 429, "too_large": 429, "timeout": 504}
PASSING: set[Failure] = {"unreachable", "cut_off", "server_error", "rate_limited"}


@dataclass
class GatewayError(Exception):
    status: int
    code: str
    message: str
    param: str | None = None
    headers: Headers = field(default_factory=lambda: [FINAL])

    def body(self, protocol: ProtocolName = "chat") -> bytes:
        return msgspec.json.encode(self._document(protocol))

    def event(self, protocol: ProtocolName) -> bytes:
        """For a stream that has begun."""
        document = self._document(protocol)
        if protocol == "chat":
            return b"data: %b\n\n" % msgspec.json.encode(document)
        flat = document["error"] | {"sequence_number": LAST_EVENT} if protocol == "responses" else {}
        return event_frame(flat | document | {"type": "error"})

    def _document(self, protocol: ProtocolName) -> Document:
        kinds, otherwise = (
            (MESSAGES_TYPES, "api_error") if protocol == "messages" else (TYPES, "server_error")
        )
        kind = kinds.get(self.status, "invalid_request_error" if self.status < 500 else otherwise)
        error = {"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}
        return {"type": "error", **error} if protocol == "messages" else error


class Stopping(GatewayError):
    def __init__(self) -> None:
        super().__init__(
            503, "stopping", "The server is stopping, and could wait no longer for this call.", None, []
        )


def refused(record: Record) -> GatewayError:
    refusal = record.refusal or Refusal(record.decision.reason, record.decision.sentence)
    error = GatewayError(REFUSAL_STATUS.get(refusal.code, 400), refusal.code, refusal.sentence)
    if refusal.retry_at:
        wait = max(ceil(refusal.retry_at - time.time()), 1)
        error.headers = [(b"retry-after", b"%d" % wait), *([FINAL] if wait > WORTH_WAITING_SECONDS else [])]
    return error


def failed(error: ProviderError, record: Record) -> GatewayError:
    """Only an error about the request is passed on in the provider's words: others may quote its key."""
    tried = record.attempts
    message = f"The provider of {tried[-1].model} {error}."
    if error.failure in ("bad_request", "overflow"):
        said, code, param = (error.detail.get(name) for name in ("message", "code", "param"))
        if error.failure == "overflow":
            code = "context_length_exceeded"
        return GatewayError(
            error.status if error.status and error.status < 500 else 400,
            code if isinstance(code, str) else error.failure,
            said if isinstance(said, str) else message,
            param if isinstance(param, str) else None,
        )
    if len(tried) > 1:
        message += f" {len(tried)} models were tried."
    # A call that had no backup keeps the retries that its SDK would make without a gateway.
    headers = [] if len(tried) == 1 and error.failure in PASSING else [FINAL]
    headers += [
        (name.encode(), wait.encode()) for name, wait in error.wait_hints.items() if wait.isprintable()
    ]
    return GatewayError(
        FAILURE_STATUS.get(error.failure, 502), f"provider_{error.failure}", message, None, headers
    )
