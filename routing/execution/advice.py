"""A decision for an agent that calls the provider itself. Nothing is spent here, so no limit is asked."""

from msgspec.structs import replace

from models_registry.prices import Prices
from routing.execution import continuity
from routing.execution.services import Services
from routing.execution.tab import unrecordable
from routing.ledger.record import Advice, Record, new_id
from routing.scoring import decide
from routing.scoring.request import Request, Signal, Turn
from routing.scoring.snapshot import Snapshot


class Adviser:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._priced: Snapshot | None = None
        self._prices: dict[str, Prices] = {}

    async def advise(
        self, request: Request, snapshot: Snapshot, revision: int, signals: dict[str, Signal], now: float
    ) -> Record:
        """Raises `Refused` if it cannot be recorded."""
        store = self._services.store
        request = replace(await continuity.recall(store, request, None), signals=signals)
        decision = decide(snapshot, request, now)
        given = decision.mode == "on" and decision.routed
        advice = Advice(given, decision.chosen if given else decision.named, self._prices_in(snapshot))
        record = Record(new_id(now), now, revision, request, decision, advice=advice)
        self._keep(record)
        if advice.model and decision.route:
            shadow = decision.shadow.chosen if decision.shadow else None
            turn = Turn(advice.model, now, request.input_tokens, request.model, shadow)
            await continuity.remember(store, request, turn, [], snapshot.settings.affinity_window_seconds)
        return record

    def _prices_in(self, snapshot: Snapshot) -> dict[str, Prices]:
        if snapshot is not self._priced:
            owners_first = sorted(snapshot.models.values(), key=lambda m: snapshot.names.get(m.key) != m.id)
            self._priced, self._prices = snapshot, {m.id: m.prices for m in owners_first if m.prices}
        return self._prices

    def _keep(self, record: Record) -> None:
        try:
            page = self._services.sink.hold()
            try:
                page.append(record)
            finally:
                page.release()
        except OSError as error:
            raise unrecordable(error) from None
