"""Routing signals and mechanisms, as pages and the REST API show them."""

import time
from collections import Counter
from dataclasses import dataclass

from models_registry import health, names
from models_registry.models import Model
from models_registry.models.model import ENABLED
from models_registry.money import Pico
from routing import signals
from routing.ledger import queries
from routing.ledger.queries import Move
from routing.models import RoutingSettings
from routing.options import MechanismOptions, RoutingOptions
from routing.scoring.decision import Penalty
from routing.scoring.request import Signal
from routing.scoring.snapshot import Mechanism
from routing.scoring.weighted import SAMPLE_FLOOR, penalty

MECHANISMS = {
    "adjustments": (
        "Routing adjustments",
        "Lowers the weighted score of a model that is unhealthy, unreliable or slow.",
    ),
    "cache_markers": (
        "Prompt cache markers",
        "Marks long prefixes that keep coming back, for providers that cache nothing unless it is marked.",
    ),
    "semantic_cache": (
        "Semantic cache",
        "Where the cache is on, answers a short prompt with the reply to one that means the same.",
    ),
}


@dataclass
class Reading:
    model: str
    signal: Signal
    penalty: Penalty | None  # None while it is learning
    cooling_until: float | None

    floor = SAMPLE_FLOOR

    @property
    def meaning(self) -> str:
        return health.MEANINGS[self.signal.health]


def readings(options: RoutingOptions) -> dict[str, Reading]:
    """By ID, for each enabled model that is tracked. Penalties are shown even if adjustments are off."""
    enabled = sorted(names.ids_of(Model.objects.filter(ENABLED)))
    measured, adjustments = (
        signals.measured(enabled, options.health_check_seconds, time.time()),
        options.mechanisms.adjustments,
    )
    mechanism = Mechanism("auto" if adjustments.mode == "auto" else "observe", adjustments.min_confidence)
    return {
        model_id: Reading(model_id, signal, penalty(signal, mechanism), measured.cooling_until.get(model_id))
        for model_id, signal in measured.by_model.items()
    }


def counts(tracked: list[Reading]) -> dict[str, int]:
    states = Counter(each.signal.health for each in tracked)
    return {
        "tracked": len(tracked),
        "learning": sum(each.penalty is None for each in tracked),
        "degraded_or_down": states["degraded"] + states["down"],
        "cooling": sum(each.cooling_until is not None for each in tracked),
    }


@dataclass
class Report:
    """A mechanism, and what it would have changed while it observed."""

    name: str
    label: str
    purpose: str
    options: MechanismOptions
    calls: int
    moves: list[Move]

    @property
    def changed(self) -> int:
        return sum(move.calls for move in self.moves)

    @property
    def same_answers(self) -> int:
        return sum(move.same_answers for move in self.moves)

    @property
    def cost_change(self) -> Pico:
        return sum(move.cost_change for move in self.moves)


def report(name: str) -> Report:
    options, seen = getattr(RoutingSettings.load().options.mechanisms, name), queries.observed(name)
    moves = [move for move in seen if move.instead != move.model]
    return Report(name, *MECHANISMS[name], options, sum(move.calls for move in seen), moves)
