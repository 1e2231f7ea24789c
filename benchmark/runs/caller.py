"""Makes a run's calls: inside the fences, the cap and each provider's limit, and again after an outage."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from benchmark.models import Charge
from benchmark.runs.books import Books
from benchmark.runs.limits import output_limit
from benchmark.runs.replies import Reply
from benchmark.runs.workspace import Shape, Workspace
from models_registry.adapters.base import ChatBody, ProviderError
from models_registry.adapters.upstream import Upstream
from routing.execution.attempt import attempt, never_streamed
from routing.execution.ceiling import under
from routing.execution.chat import Chat
from routing.ledger.record import Attempt
from routing.scoring.decision import provider_of
from routing.scoring.snapshot import Model

# How often a call is tried after each passing fault. The last three may have been billed every time.
TRIES = {"rate_limited": 10, "unreachable": 7, "server_error": 7, "timeout": 3, "cut_off": 3, "bad_reply": 3}
MAY_BE_BILLED = (None, "timeout", "cut_off", "bad_reply")
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
LONGEST_HINT_SECONDS = 300


class Stopped(Exception):
    """The run is ending, or this model's part in it is."""


@dataclass
class Fenced(Exception):
    model: str
    reason: str


@dataclass
class Question:
    model: str
    body: ChatBody
    shape: Shape
    limit_is_firm: bool  # its author set it, so it is what the model must work within
    new_charge: Callable[[], Charge]


class Caller:
    def __init__(self, workspace: Workspace, books: Books, upstream: Upstream) -> None:
        self.workspace = workspace
        self.stopping = asyncio.Event()
        self.reasoners: set[str] = set()
        self._books, self._upstream = books, upstream
        self._slots = {name: asyncio.Semaphore(most) for name, most in workspace.concurrency.items()}
        self._quiet_until: dict[str, float] = defaultdict(float)
        self._overspenders: set[str] = set()

    async def ask(self, question: Question) -> Reply:
        """Raises `ProviderError`, `CapReached`, `Fenced` or `Stopped`."""
        had_room = question.limit_is_firm or question.model in self.reasoners
        reply = await self._insist(question)
        if reply.reasoned:
            self.reasoners.add(question.model)
            if reply.cut_off_at and not had_room:
                return await self._insist(question)
        return reply

    async def _insist(self, question: Question) -> Reply:
        provider, tries = provider_of(question.model), 0
        while True:
            tries += 1
            try:
                async with self._slots[provider]:
                    while (wait := self._quiet_until[provider] - time.monotonic()) > 0:
                        await self._pause(wait)
                    return await self._call(question)
            except ProviderError as error:
                if tries >= TRIES.get(error.failure, 1):
                    raise
                wait = min(FIRST_WAIT_SECONDS * 2 ** (tries - 1), LONGEST_WAIT_SECONDS)
                hint = error.asked_to_wait(LONGEST_HINT_SECONDS)
                if hint is not None or error.failure == "rate_limited":  # it is the account that must wait
                    until = time.monotonic() + (wait if hint is None else hint)
                    self._quiet_until[provider] = max(self._quiet_until[provider], until)
            await self._pause(wait * random.uniform(0.5, 1))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
            raise Stopped

    def _admit(self, question: Question) -> Model:
        if self.stopping.is_set() or question.model in self._overspenders:
            raise Stopped
        if reason := self.workspace.obstacle(question.model, question.shape):
            raise Fenced(question.model, reason)
        return self.workspace.models[question.model]

    async def _call(self, question: Question) -> Reply:
        model, shape = self._admit(question), question.shape
        reasons = model.id in self.reasoners and not question.limit_is_firm
        limit = output_limit(model, shape.input_tokens, shape.output_limit, reasons)
        body = question.body | {"model": model.key, "max_tokens": limit}
        chat = Chat.read(body, len(msgspec.json.encode(body)))
        if (cap := self.workspace.cost_cap(shape)) is not None:  # as the gateway would
            if not (capped := under(cap, model, chat)):
                raise Fenced(model.id, "cost_cap")
            chat, limit = capped, capped.output_limit or limit
        charge, opened = question.new_charge(), list[Attempt]()

        async def reserve(call: Attempt) -> None:
            def go_ahead() -> None:
                self._admit(question)  # again, because the wait for room may have been long
                opened.append(call)

            charge.cost, charge.call = call.cost, msgspec.to_builtins(call)
            await self._books.reserve(charge, go_ahead)

        try:
            endpoint = self.workspace.endpoints[model.provider]
            transcript = await attempt(self._upstream, endpoint, model, chat, reserve, never_streamed)
        finally:
            for call in opened:
                self._settle(charge, call)
        return Reply.read(transcript.ending or b"", opened[0], limit)

    def _settle(self, charge: Charge, call: Attempt) -> None:
        """Work that may have been billed unseen keeps its reservation."""
        unseen = call.status != "ok" and call.failure in MAY_BE_BILLED and (call.estimated or not call.usage)
        if unseen:
            call.cost = charge.cost
        elif call.cost > charge.cost:
            self._overspenders.add(call.model)
            self._books.note(f"{call.model} was stopped: it billed more than its output limit allows.")
        charge.call = msgspec.to_builtins(call)
        self._books.settle(charge, call.cost)
