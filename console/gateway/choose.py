"""`POST /api/v1/routing/choose`. It comes before each of an agent's calls, so the gateway serves it."""

import random
import time
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from console.api import documents
from console.gateway import hints
from console.gateway.controls import Controls, Key
from console.gateway.errors import GatewayError
from console.gateway.exchange import Exchange
from console.gateway.parsing import CHOICES, decode
from models_registry.facts import CAPABILITIES
from models_registry.prices import Count
from routing.execution.advice import Adviser
from routing.execution.chat_fields import Label
from routing.execution.limits import Refused
from routing.execution.services import Services
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, Request
from routing.scoring.snapshot import AUTO

PATH = "/api/v1/routing/choose"
MOST_PROVIDERS = 100

Need = Annotated[str, Meta(extra_json_schema={"enum": list(CAPABILITIES)})]
Providers = Annotated[frozenset[Label], Meta(min_length=1, max_length=MOST_PROVIDERS)]


class Question(hints.Hints, frozen=True):
    """The facts of a call that the agent is about to make, with any of the gateway's hints."""

    model: Annotated[Label, Meta(description="The agent's own model, by any of its names.")] = AUTO
    context_tokens: Annotated[Count, Meta(description="About how long the input is.")] = 0
    output_tokens: Annotated[Count | None, Meta(description="The limit that the call will set.")] = None
    needs: Annotated[frozenset[Need], Meta(description="What the model must be able to do.")] = frozenset()
    providers: Annotated[Providers | None, Meta(description="Those that the agent can call.")] = None
    brief: Annotated[bool, Meta(description="Leaves the candidates and the shadow out of the answer.")] = (
        False
    )

    def __post_init__(self) -> None:
        if not self.needs.issubset(CAPABILITIES):
            raise ValueError(f"`needs` may hold only {', '.join(CAPABILITIES)}")


class Chooser:
    def __init__(self, controls: Callable[[], Controls], services: Services) -> None:
        self._controls, self._cooldowns, self._adviser = controls, services.cooldowns, Adviser(services)

    async def answer(self, exchange: Exchange, key: Key) -> None:
        question = read(decode(await exchange.body()), hints.from_headers(exchange.request_headers))
        controls, now = self._controls(), time.time()
        request, signals = request_for(question, key), self._cooldowns.added_to(controls.signals, now)
        try:
            record = await self._adviser.advise(request, controls.snapshot, controls.revision, signals, now)
        except Refused as refused:
            raise GatewayError(503, refused.refusal.code, refused.refusal.sentence) from None
        exchange.headers = [(b"x-pointsman-decision", record.id.encode())]
        document = documents.advised(record) if question.brief else documents.advised_in_full(record)
        await exchange.finish(documents.encode(document))


def read(body: dict[str, Any], header_hints: dict[str, Any]) -> Question:
    """Hints may also come as they do to the gateway: in headers, or in a `routing` object."""
    nested = body.pop("routing") if isinstance(body.get("routing"), dict) else {}
    stated = {name: value for name, value in (nested | body).items() if value is not None}
    try:
        question = hints.read(header_hints | stated, Question)
    except msgspec.ValidationError as error:
        choices = CHOICES | {"unknown field": ", ".join(Question.__struct_fields__)}
        advice = "".join(f" Use {them}." for place, them in choices.items() if place in str(error))
        raise GatewayError(400, "invalid_request", f"Bad request: {error}.{advice}") from None
    assert isinstance(question, Question)
    return question


def request_for(question: Question, key: Key) -> Request:
    output, conversation = question.output_tokens, question.conversation_id
    facts = Request(
        model=question.model,
        needs=question.needs,
        input_tokens=question.context_tokens,
        output_tokens=DEFAULT_OUTPUT_TOKENS if output is None else output,
        output_limited=output is not None,
        least_tokens=question.context_tokens,
        advice=True,
        unsized=not question.context_tokens,
        providers=question.providers,
        # There is no text to tell a conversation by. The record keeps the draw.
        bucket=hints.bucket(conversation) if conversation else random.randrange(100),
    )
    return msgspec.structs.replace(hints.hinted(facts, question, key), cache=False)
