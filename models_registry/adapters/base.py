"""The boundary between Pointsman and a provider's wire protocol.

An adapter takes a request in the chat-completions form and gives its answer back in the same form.
It builds and reads bytes; `Upstream` does the network work for all of them.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Protocol

from msgspec import Struct

from models_registry.prices import Usage

ChatBody = dict[str, Any]

Failure = Literal[
    "unreachable",
    "timeout",
    "cut_off",
    "bad_reply",
    "server_error",
    "rate_limited",
    "too_large",
    "no_credit",
    "denied",
    "not_found",
    "overflow",
    "bad_request",
]
# Each completes the sentence "The provider ...".
FAILURES: dict[Failure, str] = {
    "unreachable": "could not be reached",
    "timeout": "did not answer in time",
    "cut_off": "closed the connection before the answer was complete",
    "bad_reply": "sent a reply that could not be read",
    "server_error": "reported an error of its own",
    "rate_limited": "is rate limiting this account",
    "too_large": "says that this call alone is more than the account's rate limit",
    "no_credit": "says that the account is out of credit",
    "denied": "refused the credential",
    "not_found": "does not know this address or model",
    "overflow": "says that the call does not fit the model's context window",
    "bad_request": "rejected the request",
}


@dataclass
class ProviderError(Exception):
    """`detail` is the provider's own error. It may quote the prompt, so it goes to the caller alone."""

    failure: Failure
    status: int | None = None
    wait_hints: dict[str, str] = field(default_factory=dict)  # as response headers
    detail: dict[str, Any] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return FAILURES[self.failure] + (f" (HTTP {self.status})" if self.status else "")

    def asked_to_wait(self, longest: float) -> float | None:
        """In seconds."""
        hints = self.wait_hints
        readings: list[Callable[[], float]] = [
            lambda: float(hints["retry-after-ms"]) / 1000,
            lambda: float(hints["retry-after"]),
            lambda: parsedate_to_datetime(hints["retry-after"]).timestamp() - time.time(),
        ]
        for reading in readings:
            with suppress(KeyError, ValueError, OverflowError):
                if (seconds := reading()) >= 0:
                    return min(seconds, longest)
        return None


class Endpoint(Struct, frozen=True):
    kind: str
    base_url: str
    api_key: str = ""
    timeout_seconds: float = 300
    proxy: str | None = None

    def __repr__(self) -> str:
        return f"<Endpoint {self.base_url}>"


class Listed(Struct, frozen=True):
    """What a provider's own list says of a model."""

    key: str
    context: int | None = None
    retires_on: date | None = None


class HttpRequest(Struct):
    url: str
    headers: dict[str, str]
    body: bytes | None = None


class Transcript(Struct):
    """What has been learnt from an answer so far."""

    started: bool = False  # there is content, so it is too late to fail over
    ending: bytes | None = None  # the answer's last bytes, once it is complete
    usage: Usage | None = None
    texts: list[str] = []  # to estimate usage from, if none is reported
    tool_call_ids: list[str] = []


class StreamReader(Protocol):
    def feed(self, data: bytes, frames: list[bytes]) -> None:
        """Adds the frames that `data` completes; empty `data` ends the stream. Raises `ProviderError`."""


class Adapter(Protocol):
    async def list_models(
        self, endpoint: Endpoint, fetch: Callable[[HttpRequest], Awaitable[bytes]]
    ) -> list[Listed]: ...

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        """A request that spends no tokens, and that is denied if the credential is wrong."""

    def chat_request(self, endpoint: Endpoint, model_key: str, chat: ChatBody) -> HttpRequest: ...

    def read_reply(self, body: bytes, transcript: Transcript) -> None: ...

    def read_stream(self, chat: ChatBody, transcript: Transcript) -> StreamReader: ...

    def embedding_request(self, endpoint: Endpoint, model_key: str, text: str) -> HttpRequest: ...

    def read_embedding(self, body: bytes, transcript: Transcript) -> list[float]: ...

    def read_error(self, status: int, body: bytes) -> ProviderError: ...
