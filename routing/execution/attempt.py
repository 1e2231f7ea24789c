"""One attempt on one model: reserve, call, price."""

import time
from collections.abc import Awaitable, Callable, Collection

from msgspec.structs import replace

from models_registry.adapters import KINDS
from models_registry.adapters.base import Endpoint, Mark, Prompt, ProviderError, Transcript
from models_registry.adapters.upstream import Forward, Upstream
from models_registry.money import Pico
from models_registry.prices import MAX_TOKENS, Prices, Usage
from routing.execution.chat import Chat
from routing.execution.surcharges import Surcharge, billed
from routing.ledger.record import Attempt
from routing.scoring.snapshot import Model
from routing.scoring.tokens import text_tokens

TEMPLATE_TOKENS = 1000  # what a provider's prompt template may add
MOST_TOKENS_PER_ATTACHMENT = 50_000
UNKNOWN_OUTPUT_LIMIT = 128_000


Reserve = Callable[[Attempt], Awaitable[None]]


async def attempt(
    upstream: Upstream,
    endpoint: Endpoint,
    model: Model,
    chat: Chat,
    reserve: Reserve,
    forward: Forward,
    moved: bool = True,
    marks: Collection[Mark] = (),
    own_history: bool = False,
) -> Transcript:
    """`reserve` gets the attempt at its worst-case cost and may refuse it. However it ends, it is settled."""
    assert model.prices is not None, "Match drops every model without a price"
    most = worst_case(model, model.prices, chat.size, chat.attachments, chat.output_limit, chat.choices)
    if surcharge := chat.surcharge and chat.surcharge.on(model, chat.origin, moved):
        most = surcharge.added_to(most)
    entry = Attempt(model.id, model.prices, "aborted", most, estimated=True, output_limit=chat.output_limit)
    await reserve(entry)
    prompt = Prompt(
        chat.body,
        model.key,
        origin=chat.origin,
        traits=model.traits,
        max_output=model.max_output,
        moved=moved,
        marks=marks,
        adapted=entry.adapted,
        relies_on=chat.relies_on,
        own_history=own_history,
    )
    with Settlement(entry, chat.input_tokens, surcharge, KINDS[endpoint.kind].says_cost) as transcript:
        await upstream.chat(endpoint, prompt, transcript, forward)
    return transcript


async def embed(
    upstream: Upstream, endpoint: Endpoint, model: Model, text: str, reserve: Reserve
) -> list[float]:
    assert model.prices is not None, "An embedding model is set with its price"
    most = worst_case(model, model.prices, len(text.encode()), 0, 1)
    entry = Attempt(model.id, model.prices, "aborted", most, estimated=True)
    await reserve(entry)
    with Settlement(entry, text_tokens(text)) as transcript:
        return await upstream.embed(endpoint, model.key, text, transcript)


async def never_streamed(frames: bytes) -> None:
    raise AssertionError("A whole answer was asked for")


class Settlement:
    """Work that a provider did, or may have gone on with, is estimated. A plain refusal is free."""

    def __init__(
        self, entry: Attempt, input_tokens: int, surcharge: Surcharge | None = None, says_cost: bool = False
    ) -> None:
        self._entry, self._input_tokens = entry, input_tokens
        self._surcharge, self._says_cost = surcharge, says_cost

    def __enter__(self) -> Transcript:
        self._transcript, self._began = Transcript(), time.perf_counter()
        return self._transcript

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        entry, transcript = self._entry, self._transcript
        entry.latency_ms = round((time.perf_counter() - self._began) * 1000)
        if error is None:
            entry.status = "ok"
            if type(name := transcript.model) is str and 0 < len(name) <= 200 and name.isprintable():
                entry.version = name
        elif isinstance(error, ProviderError):
            entry.status, entry.failure, entry.http_status = "failed", error.failure, error.status
        entry.usage, entry.estimated = transcript.usage, False
        if entry.usage is None and (transcript.started or entry.failure in (None, "timeout")):
            known = transcript.opening_usage or Usage(self._input_tokens)
            entry.usage = replace(known, output=text_tokens("".join(transcript.texts)))
            entry.estimated = True
        entry.cost = entry.prices.charge(entry.usage) if entry.usage else 0
        if self._surcharge and entry.usage:
            cost = billed(transcript) if self._says_cost else None
            if cost is None:
                cost, entry.estimated = self._surcharge.added_to(entry.cost, transcript.paid_tool_uses), True
            entry.cost, entry.surcharge = cost, cost - entry.cost


def worst_case(
    model: Model, prices: Prices, size: int, attachments: int, output_limit: int | None, choices: int = 1
) -> Pico:
    tokens_in = most_input_tokens(model, size, attachments)
    tokens_out = min(most_output_tokens(model, output_limit) * choices, MAX_TOKENS)
    return max(prices.cost(tokens_in, tokens_out), prices.cost(tokens_in, tokens_out, cache_write=tokens_in))


def most_input_tokens(model: Model, size: int, attachments: int) -> int:
    """`size` is the request's, in bytes: no token is shorter than one."""
    return min(size + TEMPLATE_TOKENS + attachments * MOST_TOKENS_PER_ATTACHMENT, model.context or MAX_TOKENS)


def most_output_tokens(model: Model, output_limit: int | None) -> int:
    limit = output_limit or model.max_output or model.context or UNKNOWN_OUTPUT_LIMIT
    return min(limit, model.context or limit)
