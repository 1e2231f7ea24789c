"""The signals that a decision is given, and the cooldowns that begin when a provider asks for a pause."""

from msgspec import Struct
from msgspec.structs import replace

from models_registry.adapters.base import ProviderError
from routing.scoring.request import Signal

LONGEST_SECONDS = 3600
NOTHING_KNOWN = Signal()


class Signals(Struct, frozen=True):
    by_model: dict[str, Signal] = {}
    cooling_until: dict[str, float] = {}


class Cooldowns:
    """A process obeys its own at once. Other processes hear of them through the ledger."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def begin(self, model_id: str, error: ProviderError, usual_seconds: float, now: float) -> float | None:
        """Its deadline, if the error calls for one. The later of two holds."""
        if error.failure not in ("rate_limited", "server_error"):
            return None
        seconds = error.asked_to_wait(LONGEST_SECONDS)
        if seconds is None and error.failure == "rate_limited":
            seconds = usual_seconds
        if not seconds:
            return None
        self._until[model_id] = max(self._until.get(model_id, 0), now + seconds)
        return self._until[model_id]

    def added_to(self, signals: Signals, now: float) -> dict[str, Signal]:
        if not (self._until or signals.cooling_until):
            return signals.by_model
        self._until = {model_id: until for model_id, until in self._until.items() if until > now}
        cooling = [
            *self._until,
            *(model_id for model_id, until in signals.cooling_until.items() if until > now),
        ]
        known = signals.by_model
        return known | {
            model_id: replace(known.get(model_id, NOTHING_KNOWN), cooling=True) for model_id in cooling
        }
