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
    ranked = []
    for entrant in field.allowed.values():
        if reason := shortfall(field, entrant, bar, max_latency):
            entrant.row.drop(reason)
        elif score := entrant.score:
            expected = entrant.row.expected_cost = expected_cost(field, entrant, target)
            latency = inf if score.latency_ms_p95 is None else score.latency_ms_p95
            ranked.append((expected, -score.quality, latency, entrant.model.id, entrant))
    return [ranking[-1] for ranking in sorted(ranked)]


def shortfall(field: Field, entrant: Entrant, bar: float, max_latency: int | None) -> str | None:
    score = entrant.score
    signal = field.request.signals.get(entrant.model.id)
    if signal and (signal.cooling or signal.health == "down"):
        return "unavailable"
    if score is None:
        return "stale_evidence" if entrant.model.family in field.scores else "no_evidence"
    if score.quality < bar:
        return "below_bar"
    if max_latency is not None:
        if score.latency_ms_p95 is None:
            return "latency_unmeasured"
        if score.latency_ms_p95 > max_latency:
            return "too_slow"
    if score.lower_bound < bar:
        entrant.row.more_tasks = more_tasks_needed(score.quality, score.tasks, bar, field.settings.confidence)
        return "unproven"
    return None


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
