"""Execute and Record: takes one decided call down its route, and leaves one record however it ends."""

import logging
from collections.abc import Mapping
from typing import Protocol

from models_registry.adapters.base import Endpoint, ProviderError, Transcript
from models_registry.adapters.upstream import Forward, Upstream
from models_registry.money import Pico
from models_registry.prices import Prices, Usage
from routing.execution.attempt import attempt
from routing.execution.ceiling import under
from routing.execution.chat import Chat
from routing.ledger.record import Attempt, Record
from routing.scoring.snapshot import Model

log = logging.getLogger(__name__)


class Page(Protocol):
    """The place in a sink for one call's intents and record."""

    def append(self, record: Record) -> None: ...

    def release(self) -> None: ...


class Sink(Protocol):
    def hold(self) -> Page: ...


class LedgerUnavailable(Exception):
    """A call that cannot be recorded is not made."""


class Call:
    def __init__(
        self, record: Record, chat: Chat, models: Mapping[str, Model], endpoints: Mapping[str, Endpoint]
    ) -> None:
        self.record = record
        self._chat = chat
        self._models = models
        self._endpoints = endpoints

    async def run(self, upstream: Upstream, sink: Sink, forward: Forward) -> Transcript | None:
        """The answer, or None if the decision is a refusal. Raises the last `ProviderError` if all fail."""
        try:
            self._page = sink.hold()
        except OSError as error:
            raise LedgerUnavailable from error
        self._forward = forward
        try:
            return await self._follow_route(upstream)
        finally:
            self._close()

    async def _follow_route(self, upstream: Upstream) -> Transcript | None:
        route = [self._models[model_id] for model_id in self.record.decision.route]
        last_error = None
        while route:
            model = route.pop(0)
            endpoint = self._endpoints[model.provider]
            if not (chat := self._chat_for(model)):
                continue
            try:
                transcript = await attempt(upstream, endpoint, model, chat, self._reserve, self._commit)
            except ProviderError as error:
                route = [backup for backup in route if self._may_do_better(backup, model, error)]
                if self.record.served_by:
                    raise
                last_error = error
            else:
                self.record.served_by = model.id
                return transcript
        if last_error:
            raise last_error
        return None

    def _chat_for(self, model: Model) -> Chat | None:
        """None if what is left of the call's cost cap cannot pay for this model."""
        decision = self.record.decision
        # The caller chose its limit for its own model, and the router's choice must not break on it.
        chat = self._chat if model.id == decision.named else self._chat.within(model.max_output)
        return chat if decision.max_cost is None else under(decision.max_cost - self.record.cost, model, chat)

    def _may_do_better(self, backup: Model, failed: Model, error: ProviderError) -> bool:
        named = backup.id == self.record.decision.named
        match error.failure:
            case "bad_request":  # the caller's fault, unless the router's change of model caused it
                return named
            case "overflow":
                return named or not (backup.context and failed.context) or backup.context > failed.context
            case "unreachable" | "no_credit":
                return backup.provider != failed.provider
        return True

    async def _reserve(self, entry: Attempt) -> None:
        self.record.open = True
        self.record.attempts.append(entry)
        try:
            self._page.append(self.record)
        except OSError as error:
            self.record.attempts.pop()
            raise LedgerUnavailable from error

    async def _commit(self, frames: bytes) -> None:
        self.record.served_by = self.record.attempts[-1].model
        await self._forward(frames)

    def _close(self) -> None:
        record, decision = self.record, self.record.decision
        record.open = False
        if record.attempts and decision.reference and decision.strongest:
            record.reference_prices = self._models[decision.reference.model].prices
            record.reference_cost = self._cost_on(decision.reference.model)
            record.strongest_cost = self._cost_on(decision.strongest)
        try:
            self._page.append(record)
        except OSError:
            log.exception("Decision %s could not be recorded; any intent of it stands.", record.id)
        finally:
            self._page.release()

    def _cost_on(self, model_id: str) -> Pico | None:
        record, prices = self.record, self._models[model_id].prices
        last, turns = record.attempts[-1], record.request.turns
        if prices is None:
            return None
        switched = turns and turns[-1].model != last.model and not record.request.pin
        lost_prefix = record.request.unbroken_prefix(record.at) if switched else 0
        cost = cost_elsewhere(prices, last.usage or Usage(), lost_prefix)
        return min(cost, record.cost) if last.status == "failed" else cost  # no answer, no saving


def cost_elsewhere(prices: Prices, usage: Usage, lost_prefix: int) -> Pico:
    """What was cached here counts as cached there, and so does a prefix that a switch of model threw away."""
    cached = min(max(usage.cached, lost_prefix), usage.input)
    return prices.cost(usage.input, usage.output, cached, min(usage.cache_write, usage.input - cached))
