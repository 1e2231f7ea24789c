"""Routing hints, from a request's `routing` object or its `X-Pointsman-*` headers."""

from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any
from zlib import crc32

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from console.gateway.controls import Key
from models_registry.money import to_pico
from models_registry.prices import Count
from routing.execution.chat import Chat
from routing.execution.chat_fields import Label
from routing.execution.prefixes import marked_tokens
from routing.ledger.record import ID_PATTERN
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, LEAST_CACHED_TOKENS, Request
from routing.scoring.snapshot import TASK_CLASS_PATTERN, Strategy, Tier
from routing.scoring.tokens import MOST_OVERSHOOT

HEADER_PREFIX = b"x-pointsman-"
TELLING = 500


class Hints(Struct, frozen=True, forbid_unknown_fields=True):
    task_class: Annotated[str, Meta(pattern=rf"\A{TASK_CLASS_PATTERN}\Z")] | None = None
    agent: Label | None = None
    env: Label | None = None
    conversation_id: Label | None = None
    strategy: Strategy | None = None
    quality: Tier | None = None
    pin: bool | None = None
    max_cost_usd: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    max_latency_ms: Annotated[int, Meta(gt=0, le=10**9)] | None = None
    escalate_from: Annotated[str, Meta(pattern=rf"\A{ID_PATTERN}\Z")] | None = None
    cache: bool | None = None


class CheckHints(Hints, frozen=True):
    """A check may state the token counts instead of having them estimated."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None


def from_headers(headers: list[tuple[bytes, bytes]]) -> dict[str, Any]:
    return {
        name.removeprefix(HEADER_PREFIX).decode("latin-1").replace("-", "_"): value.decode(errors="replace")
        for name, value in headers
        if name.startswith(HEADER_PREFIX) and value
    }


@lru_cache(maxsize=256)
def read_texts(given: tuple[tuple[str, str], ...], schema: type[Hints]) -> Hints:
    """An app sends the same headers with most of its calls."""
    return read(dict(given), schema)


def read(given: dict[str, Any], schema: type[Hints]) -> Hints:
    """Raises `msgspec.ValidationError`. Headers are text, so numbers and booleans may be too."""
    if isinstance(task_class := given.get("task_class"), str):
        given["task_class"] = task_class.lower()
    return msgspec.convert(given, schema, strict=False)


def bucket(conversation: str) -> int:
    """Of a long text, its two ends and its length are enough to tell it by."""
    return crc32(f"{conversation[:TELLING]}{conversation[-TELLING:]}".encode(), len(conversation)) % 100


def request_for(chat: Chat, hints: Hints, key: Key) -> Request:
    stated_in = stated_out = None
    if isinstance(hints, CheckHints):
        stated_in, stated_out = hints.input_tokens, hints.output_tokens
    output = chat.output_limit if stated_out is None else stated_out
    input_tokens = chat.input_tokens if stated_in is None else stated_in
    least_input = int(chat.text_tokens / MOST_OVERSHOOT) if stated_in is None else stated_in
    facts = Request(
        model=chat.model,
        needs=chat.needs,
        input_tokens=input_tokens,
        output_tokens=DEFAULT_OUTPUT_TOKENS if output is None else output,
        output_limited=output is not None,
        # A limit is not a need: many servers accept one that reaches past the window, and stop there.
        least_tokens=least_input + (stated_out or 0),
        choices=chat.choices,
        bucket=bucket(hints.conversation_id or chat.opening()),
        relies_on=chat.relies_on,
        protocol=chat.origin.protocol if chat.origin else "chat",
        marked_tokens=marked_tokens(chat, input_tokens) if input_tokens >= LEAST_CACHED_TOKENS else None,
    )
    return hinted(facts, hints, key)


def hinted(facts: Request, hints: Hints, key: Key) -> Request:
    return replace(
        facts,
        key=key.name,
        task_class=hints.task_class or key.task_class,
        agent=key.agent or hints.agent,
        env=key.env or hints.env,
        conversation_id=hints.conversation_id,
        strategy=hints.strategy,
        quality=hints.quality,
        pin=bool(hints.pin),
        max_cost=None if hints.max_cost_usd is None else to_pico(Decimal(str(hints.max_cost_usd))),
        max_latency_ms=hints.max_latency_ms,
        escalate_from=hints.escalate_from,
        cache=hints.cache is not False,
    )
