"""Execute and Record: takes one decided call down its route, and leaves one record however it ends."""

import asyncio
import time
from collections.abc import Callable, Collection

from msgspec.structs import replace

from models_registry.adapters.base import Mark, ProviderError, Transcript
from models_registry.adapters.openai_answers import choices_in
from models_registry.adapters.upstream import Forward
from models_registry.prices import MAX_TOKENS, Usage
from models_registry.traits import MARKED
from routing.execution import savings
from routing.execution.attempt import attempt, most_output_tokens
from routing.execution.cache import Cache
from routing.execution.ceiling import under
from routing.execution.chat import Chat
from routing.execution.errands import Errands
from routing.execution.flaws import flaw_in, is_cut_short
from routing.execution.limits import Refused
from routing.execution.markers import stable_prefixes
from routing.execution.services import Controls, Services
from routing.execution.tab import Tab
from routing.ledger.record import Attempt, Purpose, Record, Refusal
from routing.scoring import decide
from routing.scoring.decision import Decision
from routing.scoring.pipeline import wants_class
from routing.scoring.snapshot import Model


class Call:
    def __init__(
        self,
        record: Record,
        explained: Callable[[], Decision],
        chat: Chat,
        caller: str,
        controls: Controls,
        services: Services,
    ) -> None:
        self.record = record
        self._explained: Callable[[], Decision] | None = explained
        self._chat, self._caller = chat, caller
        self._controls, self._snapshot, self._services = controls, controls.snapshot, services
        self._cache: Cache | None = None

    async def run(self, forward: Forward) -> Transcript | None:
        """The answer, or None if the call is refused. Raises the last `ProviderError` if all models fail."""
        record, services = self.record, self._services
        self._forward = forward
        try:
            self._tab = Tab(record, services.sink, services.meter, self._snapshot.budgets)
        except Refused as refused:
            record.refusal = refused.refusal
            return None
        asyncio.get_running_loop().call_soon(self._explain)  # as soon as it waits for something
        try:
            return await self._answer()
        except Refused as refused:
            record.refusal = refused.refusal
            return None
        finally:
            self._explain()
            savings.compare(record, self._snapshot.models)
            await self._tab.close()

    def _explain(self) -> None:
        explained, self._explained = self._explained, None
        if explained:
            self.record.decision = explained()
            self._tab.amend()

    async def _answer(self) -> Transcript | None:
        record = self.record
        if wants_class(self._snapshot, record.decision):
            await self._classify()
        if not record.decision.route:
            return None
        if record.decision.cacheable and "state" not in self._chat.relies_on:
            self._cache = Cache(record, self._chat, self._caller, self._snapshot, self._services.shelf)
            if found := await self._cache.find(self._errands()):
                await self._tab.admit()
                return self._cache.serve(*found)
        model, answer = await self._follow_route()
        if record.decision.escalate_to and "streaming" not in self._chat.needs:
            model, answer = await self._escalate(model, answer, record.decision.escalate_to)
        record.served_by = model.id
        if self._cache:
            await self._cache.keep(answer)
        return answer

    def _errands(self) -> Errands:
        self._explain()  # they need its estimates
        return Errands(self.record, self._chat, self._tab, self._controls, self._services)

    async def _classify(self) -> None:
        record, classifier = self.record, self._snapshot.classifier
        if classifier and (found := await self._errands().classify(classifier)):
            record.request = replace(record.request, classified=found)
            record.decision = decide(self._snapshot, record.request, record.at)

    async def _follow_route(self) -> tuple[Model, Transcript]:
        models, route = self._snapshot.models, list(self.record.decision.route)
        errors: list[ProviderError] = []  # so kept that no cycle of references holds on to a reply
        while route:
            model = models[route.pop(0)]
            if not (chat := self._chat_for(model)):
                continue
            try:
                return model, await self._attempt(model, chat, "answer")
            except ProviderError as error:
                route = [backup for backup in route if self._may_do_better(models[backup], model, error)]
                if self.record.served_by:
                    raise
                errors = [error.with_traceback(None)]
        if errors:
            raise errors.pop()
        raise Refused(Refusal("no_candidates", "The cost cap cannot pay for any model."))

    async def _escalate(self, model: Model, answer: Transcript, target_id: str) -> tuple[Model, Transcript]:
        """Once. If the target cannot be asked or fails, a bad answer is still better than none."""
        record, target = self.record, self._snapshot.models[target_id]
        if model.id in (target_id, record.decision.named):
            return model, answer
        made, choices = record.attempts[-1], answer.choices or choices_in(answer.reply or b"")
        made.flaw = await flaw_in(choices, self._chat)
        if not made.flaw and is_cut_short(choices, made, self._chat):
            made.flaw = "cut_short"
        if not made.flaw:
            return model, answer
        if any(each.model == target_id for each in record.attempts):
            record.refusal = Refusal("excluded_failover", f"{target.key} has already failed on this call.")
        elif not (chat := self._chat_for(target)):
            record.refusal = Refusal("cost_cap", f"What is left of the cost cap cannot pay for {target.key}.")
        elif made.flaw != "cut_short" or has_more_room(target, chat, made):
            try:
                return target, await self._attempt(target, chat, "escalation")
            except Refused as refused:
                record.refusal = refused.refusal
            except ProviderError:
                pass
        return model, answer

    async def _attempt(self, model: Model, chat: Chat, purpose: Purpose) -> Transcript:
        services, endpoint = self._services, self._controls.endpoints[model.provider]
        adapted = ["output_limit"] if chat.output_limit != self._chat.output_limit else []
        marks: Collection[Mark] = chat.origin.marks if chat.origin else ()
        if MARKED in model.traits and (ours := await self._marks(model)):
            marks, adapted = ours, [*adapted, MARKED]

        async def reserve(entry: Attempt) -> None:
            entry.adapted += adapted
            await self._tab.reserve(purpose, entry)

        moved = model.id != self.record.decision.named
        own_history = model.id == self.record.request.tool_loop_model
        try:
            return await attempt(
                services.upstream, endpoint, model, chat, reserve, self._commit, moved, marks, own_history
            )
        except ProviderError as error:
            usual = self._snapshot.settings.cooldown_seconds
            self.record.attempts[-1].cooling_until = services.cooldowns.begin(
                model.id, error, usual, time.time()
            )
            raise

    async def _marks(self, model: Model) -> list[Mark]:
        mechanism = self._snapshot.settings.cache_markers
        if mechanism.mode == "off":
            return []
        marking = await stable_prefixes(
            self._services.store, self._caller, self._chat, model, mechanism.min_confidence
        )
        if marking and mechanism.mode == "auto":
            return marking.marks
        self.record.marking = marking.effect if marking else None
        return []

    def _chat_for(self, model: Model) -> Chat | None:
        """None if what is left of the call's cost cap cannot pay for this model."""
        decision = self.record.decision
        # The caller chose its limit for its own model, and the router's choice must not break on it.
        chat = self._chat if model.id == decision.named else self._chat.within(model.max_output)
        if decision.max_cost is None:
            return chat
        return under(decision.max_cost - self.record.cost, model, chat, model.id != decision.named)

    def _may_do_better(self, backup: Model, failed: Model, error: ProviderError) -> bool:
        named = backup.id == self.record.decision.named
        match error.failure:
            case "bad_request":  # the caller's fault, unless the router's change of model caused it
                return named or error.status is None  # with no status, it could not be translated
            case "overflow":
                return named or not (backup.context and failed.context) or backup.context > failed.context
            case "unreachable" | "no_credit":
                return backup.provider != failed.provider
        return True

    async def _commit(self, frames: bytes) -> None:
        self.record.served_by = self.record.attempts[-1].model
        if self._cache:
            self._cache.overhear(frames)
        await self._forward(frames)


def has_more_room(target: Model, chat: Chat, cut: Attempt) -> bool:
    usage = cut.usage or Usage()
    had = (cut.output_limit or usage.output // chat.choices) - usage.reasoning // chat.choices
    return min(most_output_tokens(target, chat.output_limit), target.max_output or MAX_TOKENS) > had
