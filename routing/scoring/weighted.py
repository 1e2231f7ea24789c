"""The weighted score: cost, latency and quality, each stretched over the field, then two nudges."""

from collections.abc import Sequence

from routing.scoring.decision import Observation, Penalty
from routing.scoring.field import Entrant, Field
from routing.scoring.request import Signal
from routing.scoring.snapshot import Mechanism, Strategy, Tier, Weights

STRATEGIES: dict[Strategy, Weights] = {
    "balanced": Weights(0.4, 0.2, 0.4),
    "cost": Weights(0.7, 0.1, 0.2),
    "latency": Weights(0.1, 0.7, 0.2),
    "intelligence": Weights(0.1, 0.2, 0.7),
}
TIERS: dict[Tier, Strategy] = {"economy": "cost", "standard": "balanced", "premium": "intelligence"}

AFFINITY_BONUS = 0.05
HEALTH_PENALTIES = {"down": 0.20, "degraded": 0.10}
RELIABILITY_PENALTY = 0.15
LATENCY_PENALTY = 0.10
MOST_PENALTY = 0.30
SAMPLE_FLOOR = 20


def weights_for(field: Field) -> Weights:
    """The caller's hint overrides a policy's preferred tier, which overrides the workspace's weights."""
    if field.request.strategy:
        return STRATEGIES[field.request.strategy]
    if tier := field.request.quality or field.policy.preferred_tier:
        return STRATEGIES[TIERS[tier]]
    return field.settings.weights


def rank(field: Field, entrants: list[Entrant], weights: Weights) -> list[Entrant]:
    entrants = without_cooling(field, entrants)
    last_model = last_turns_model(field)
    signals = field.request.signals
    axes = zip(
        entrants,
        stretch([-entrant.cost for entrant in entrants]),
        stretch([entrant.model.latency_tier for entrant in entrants]),
        stretch([entrant.model.quality_tier for entrant in entrants]),
        strict=True,
    )
    for entrant, cheapness, speed, quality in axes:
        model, row = entrant.model, entrant.row
        score = weights.cost * cheapness + weights.latency * speed + weights.quality * quality
        if model.id in signals:
            row.penalty = penalty(signals[model.id], field.settings.adjustments)
            if row.penalty and row.penalty.applied:
                score -= row.penalty.total
        if model.id == last_model:
            row.affinity = True
            score += AFFINITY_BONUS
        row.score = round(score * 1e9) / 1e9  # so that float noise never breaks a tie
    return sorted(entrants, key=place)


def place(entrant: Entrant, penalty: float = 0) -> tuple[float, int, int, str]:
    model = entrant.model
    return penalty - (entrant.row.score or 0), -model.quality_tier, -model.latency_tier, model.id


def observed(ranked: list[Entrant]) -> Observation | None:
    """What the penalties that were only observed would have made of this ranking."""
    withheld = {
        entrant.model.id: penalty.total
        for entrant in ranked
        if (penalty := entrant.row.penalty) and penalty.total and penalty.confident and not penalty.applied
    }
    if not withheld:
        return None
    chosen, instead = (
        ranked[0],
        min(ranked, key=lambda entrant: place(entrant, withheld.get(entrant.model.id, 0))),
    )
    return Observation("adjustments", chosen.model.id, instead.model.id, instead.cost - chosen.cost)


def stretch(values: Sequence[int]) -> list[float]:
    """The highest becomes 1 and the lowest 0. If all tie, the axis stops discriminating."""
    low, high = min(values), max(values)
    return [(value - low) / (high - low) if high > low else 1.0 for value in values]


def without_cooling(field: Field, entrants: list[Entrant]) -> list[Entrant]:
    signals = field.request.signals
    cooling = [e for e in entrants if e.model.id in signals and signals[e.model.id].cooling]
    for entrant in cooling:
        if len(cooling) < len(entrants):
            entrant.row.drop("cooling")
        else:
            entrant.row.reason = "cooldown_suppressed"
    return [entrant for entrant in entrants if entrant.row.kept]


def last_turns_model(field: Field) -> str | None:
    turns = field.request.turns
    if (
        turns
        and not field.request.repeats
        and field.now - turns[-1].at < field.settings.affinity_window_seconds
    ):
        return turns[-1].model
    return None


def penalty(signal: Signal, mechanism: Mechanism) -> Penalty | None:
    if mechanism.mode == "off" or signal.samples < SAMPLE_FLOOR:
        return None
    health = HEALTH_PENALTIES.get(signal.health, 0.0)
    reliability = RELIABILITY_PENALTY * signal.failure_rate
    latency = LATENCY_PENALTY * signal.slowness
    confident = signal.samples / (signal.samples + SAMPLE_FLOOR) >= mechanism.min_confidence
    total = min(health + reliability + latency, MOST_PENALTY)
    return Penalty(health, reliability, latency, total, mechanism.mode == "auto" and confident, confident)
