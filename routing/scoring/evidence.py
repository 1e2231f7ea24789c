"""The evidence rule: of the models proven to meet the bar, the lowest expected cost wins."""

from math import inf

from models_registry.money import Pico
from routing.scoring.bound import more_tasks_needed
from routing.scoring.field import Entrant, Field
from routing.scoring.policy import lower_limit

SHARE_OF_REFERENCE = 0.95
LEAST_REFERENCE_TASKS = 100

# Why the caller's own model may be left for a dearer one.
UNFIT = ("below_bar", "too_slow", "unavailable")


def bar_for(field: Field, reference: Entrant) -> float | None:
    if field.class_settings.bar is not None:
        return field.class_settings.bar
    if field.settings.default_bar is not None:
        return field.settings.default_bar
    if reference.score and reference.score.tasks >= LEAST_REFERENCE_TASKS:
        return round(SHARE_OF_REFERENCE * reference.score.quality, 6)
    return None


def survivors(field: Field, bar: float, target: Entrant) -> list[Entrant]:
    """The proven models, best first. `target` is where a failed call would be escalated to."""
    max_latency = lower_limit(field.request.max_latency_ms, field.class_settings.max_latency_ms)
    signals = field.request.signals
    out_of_service = {name for name, signal in signals.items() if signal.cooling or signal.health == "down"}
    ranked = []
    for model_id, entrant in field.allowed.items():
        score, row = entrant.score, entrant.row
        if model_id in out_of_service:
            row.reason = "unavailable"
        elif score is None:
            row.reason = "no_evidence" if row.quality is None else "stale_evidence"
        elif score.quality < bar:
            row.reason = "below_bar"
        elif max_latency is not None and (score.latency_ms_p95 or inf) > max_latency:
            row.reason = "too_slow" if score.latency_ms_p95 else "latency_unmeasured"
        elif score.lower_bound < bar:
            row.reason = "unproven"
            row.more_tasks = more_tasks_needed(score.quality, score.tasks, bar, field.settings.confidence)
        else:
            row.expected_cost = expected_cost(field, entrant, target)
            ranked.append((row.expected_cost, -score.quality, score.latency_ms_p95 or inf, model_id, entrant))
        row.kept = row.reason is None
    ranked.sort()
    return [ranking[-1] for ranking in ranked]


def expected_cost(field: Field, entrant: Entrant, target: Entrant) -> Pico:
    escalation = field.cost_beside(target, entrant)
    if entrant.score is None or entrant.cost >= escalation:
        return entrant.cost
    return entrant.cost + round((1 - entrant.score.quality) * escalation)


def around_named(field: Field, ranked: list[Entrant], named: Entrant, target: Entrant) -> list[Entrant]:
    """Places the caller's model after every survivor that would not raise the bill, and before the rest."""
    if named.row.reason in UNFIT:
        return [*ranked, named]
    named_expected = expected_cost(field, named, target)
    ahead, dearer = [], []
    for entrant in ranked:
        named_cost = field.cost_beside(named, entrant)
        most_expected = named_expected if named.score else named_cost
        if entrant.cost > named_cost or (entrant.row.expected_cost or 0) > most_expected:
            entrant.row.reason = "dearer_than_named"
            dearer.append(entrant)
        else:
            ahead.append(entrant)
    return ahead + dearer if named.row.kept else [*ahead, named, *dearer]
