"""Calls to models that help with a request and do not answer it. One that fails costs only its help."""

import time
from functools import partial

from msgspec.structs import replace

from models_registry.adapters.base import Endpoint, ProviderError
from routing.execution import classifier
from routing.execution.attempt import attempt, embed, never_streamed, worst_case
from routing.execution.chat import Chat
from routing.execution.continuity import digest
from routing.execution.limits import Refused
from routing.execution.services import Controls, Services
from routing.execution.tab import Tab
from routing.ledger.record import Attempt, Purpose, Record
from routing.scoring.pipeline import may_see
from routing.scoring.policy import lower_limit
from routing.scoring.snapshot import Classifier, Model

LABEL_SECONDS = 3600
EMBEDDING_SECONDS = 2


class TooDear(Exception):
    """The errand would leave the call's cost cap too little for its answer."""


class Errands:
    def __init__(self, record: Record, chat: Chat, tab: Tab, controls: Controls, services: Services) -> None:
        self._chat = chat
        self._record, self._tab, self._controls, self._services = record, tab, controls, services

    async def classify(self, settings: Classifier) -> str | None:
        """The same question is paid for once, which also keeps the steps of a tool loop in one class."""
        model, question = (
            self._controls.snapshot.models[settings.model],
            classifier.question(settings, self._chat),
        )
        memo = digest("class", self._record.request.key, question.body)
        if (label := await self._services.store.get(memo)) is not None:
            return label.decode() or None
        if not (endpoint := self._endpoint(model, settings.timeout_seconds)):
            return None
        reserve = partial(self._reserve, "classifier")
        try:
            reply = await attempt(self._services.upstream, endpoint, model, question, reserve, never_streamed)
        except (ProviderError, Refused, TooDear) as error:
            self._give_up(model, error)
            return None
        found = classifier.label_in(reply.ending or b"", settings)
        await self._services.store.set(memo, found.encode(), LABEL_SECONDS)
        return found or None

    async def embed(self, model: Model, text: str) -> list[float] | None:
        if not (endpoint := self._endpoint(model, EMBEDDING_SECONDS)):
            return None
        try:
            return await embed(
                self._services.upstream, endpoint, model, text, partial(self._reserve, "embedding")
            )
        except (ProviderError, Refused, TooDear) as error:
            self._give_up(model, error)
            return None

    def _endpoint(self, model: Model, seconds: float) -> Endpoint | None:
        record = self._record
        signal = record.request.signals.get(model.id)
        if signal and (signal.cooling or signal.health == "down"):
            return None
        if not may_see(self._controls.snapshot, record.request, model, record.at):
            return None
        return replace(self._controls.endpoints[model.provider], timeout_seconds=seconds)

    async def _reserve(self, purpose: Purpose, entry: Attempt) -> None:
        """There must also be room for the answer, or the errand would be paid for in vain."""
        decision, chat = self._record.decision, self._chat
        answer = decision.candidates[0].estimated_cost or 0
        if decision.max_cost is not None and self._record.cost + entry.cost + answer > decision.max_cost:
            raise TooDear
        model = self._controls.snapshot.models[decision.route[0]]
        assert model.prices is not None, "Match drops every model without a price"
        most = worst_case(model, model.prices, chat.size, chat.attachments, chat.output_limit, chat.choices)
        await self._tab.reserve(purpose, entry, lower_limit(most, decision.max_cost) or 0)

    def _give_up(self, model: Model, error: Exception) -> None:
        if isinstance(error, ProviderError):
            usual = self._controls.snapshot.settings.cooldown_seconds
            until = self._services.cooldowns.begin(model.id, error, usual, time.time())
            self._record.errands[-1].cooling_until = until
