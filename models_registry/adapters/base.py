"""The boundary between Pointsman and a provider's wire protocol.

Every request is put into the chat-completions form, and every answer can be. Adapters build and read bytes;
`Upstream` does the network work for all of them.
"""

import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Protocol

from msgspec import Raw, Struct

from models_registry.prices import Usage
lazy from models_registry.adapters.answer import Answer
lazy from models_registry.adapters.openai_answers import Choice

Document = dict[str, Any]
ChatBody = Document
ProtocolName = Literal["chat", "messages", "responses"]
Mark = Literal["system", "history", "last"]  # the end of a prefix that the provider should cache

# What walking a document of the wrong shape raises.
MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)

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
    cause: str = ""  # in our own words, so anyone may see it

    def __str__(self) -> str:
        aside = f"HTTP {self.status}" if self.status else self.cause
        return FAILURES[self.failure] + (f" ({aside})" if aside else "")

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
    region: str = ""
    ambient_credentials: bool = False

    def __repr__(self) -> str:
        return f"<Endpoint {self.base_url}>"


class Listed(Struct, frozen=True):
    """What a provider's own list says of a model."""

    key: str
    context: int | None = None
    retires_on: date | None = None
    facts: dict[str, Any] = {}  # any other `Facts`


def wants_usage(body: ChatBody) -> bool:
    """Whether a stream is to end with a chunk of usage."""
    return bool((body.get("stream_options") or {}).get("include_usage"))


class Origin(Struct):
    """A request as its caller sent it, if that was not as a chat completion."""

    protocol: ProtocolName
    body: Document
    headers: dict[str, str] = {}
    relies_on: set[str] = set()
    lost: set[str] = set()  # the fields that its chat form lacks
    marks: set[Mark] = set()
    continues: str | None = None  # the stored response that it follows


class Prompt(Struct):
    """One request for one model."""

    body: ChatBody
    key: str
    origin: Origin | None = None
    traits: frozenset[str] = frozenset()
    max_output: int | None = None
    moved: bool = False  # it was written for another model
    marks: Collection[Mark] = ()
    adapted: list[str] = []  # filled in as the request is built
    relies_on: frozenset[str] = frozenset()
    own_history: bool = False  # its open tool calls are this model's

    @property
    def protocol(self) -> ProtocolName:
        return self.origin.protocol if self.origin else "chat"

    @property
    def limit(self) -> int | None:
        return self.body.get("max_completion_tokens") or self.body.get("max_tokens")

    def note(self, *names: str) -> None:
        self.adapted.extend([name for name in dict.fromkeys(names) if name not in self.adapted])


class HttpRequest(Struct):
    url: Any  # a string, or a `yarl.URL` that must be sent as it is
    headers: dict[str, str]
    body: bytes | None = None


class Transcript(Struct):
    """What has been learnt from an answer so far."""

    started: bool = False  # there is content, so it is too late to fail over
    ending: bytes | None = None  # the answer's last bytes, once it is complete
    usage: Usage | None = None
    opening_usage: Usage | None = None  # only its input is right
    texts: list[str] = []  # to estimate usage from, if none is reported
    tool_call_ids: list[str] = []
    stored_as: str | None = None  # a later turn may go on from this ID
    reply: bytes | None = None  # as a whole chat completion, unless it was streamed as one
    choices: list[Choice] | None = None  # of `reply`, if they have been read
    whole_in_reply: bool = True  # false if that form lacks some of it
    model: Any = None  # as the provider named it
    raw_usage: Raw | None = None  # a chat completion's
    paid_tool_uses: int | None = None  # of built-in tools; None if its protocol does not count them


class StreamReader(Protocol):
    def feed(self, data: bytes, frames: list[bytes]) -> None:
        """Adds the frames that `data` completes; empty `data` ends the stream. Raises `ProviderError`."""


class Decoder(Protocol):
    """Reads one answer, whole or streamed, into its `Answer`."""

    def whole(self, document: Document) -> None: ...

    def events(self, data: bytes) -> Iterator[tuple[Document, bytes]]:
        """Each event that `data` completes, with its own frame."""

    def event(self, document: Document) -> None: ...


class Wire(Protocol):
    """One protocol, as it is spoken to a provider."""

    @property
    def name(self) -> str: ...

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        """The path and the body."""

    def decoder(self, answer: Answer) -> Decoder: ...


Fetch = Callable[[HttpRequest], Awaitable[bytes]]


class Adapter(Protocol):
    """One kind of provider."""

    def wire(self, prompt: Prompt) -> Wire: ...

    def request_to(
        self, endpoint: Endpoint, path: str, body: bytes | None, prompt: Prompt | None = None
    ) -> HttpRequest: ...

    async def list_models(self, endpoint: Endpoint, fetch: Fetch) -> list[Listed]: ...

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        """A request that spends no tokens, and that is denied if the credential is wrong."""
