"""The evidence rule: of the models proven to meet the bar, the lowest expected cost wins."""

from math import inf

from models_registry.money import Pico
from routing.scoring.bound import more_tasks_needed
from routing.scoring.field import Entrant, Field
from routing.scoring.lineup import shortfall
from routing.scoring.policy import lower_limit
from routing.scoring.snapshot import Score, Settings, TaskClass

SHARE_OF_REFERENCE = 0.95
LEAST_REFERENCE_TASKS = 100
REASONING_SPREAD = 2  # many calls reason for well over the mean

# Why the caller's own model may be left for a dearer one.
UNFIT = ("below_bar", "too_slow", "unavailable")


def bar_for(settings: Settings, of_class: TaskClass, reference: Score | None) -> float | None:
    """`reference` is the reference model's fresh score."""
    if of_class.bar is not None:
        return of_class.bar
    if settings.default_bar is not None:
        return settings.default_bar
    if reference and reference.tasks >= LEAST_REFERENCE_TASKS:
        return round(SHARE_OF_REFERENCE * reference.quality, 6)
    return None


def cramped(field: Field) -> set[str]:
    """The models to which a move may well cut the call's answer short."""
    request, named, found = field.request, field.priced.get(field.named or ""), set[str]()
    if not request.output_limited:
        return found
    asked = request.output_tokens
    at_home = min(asked, named.model.max_output or asked) if named else 0
    cannot_escalate = "streaming" in request.needs or request.advice
    # The caller chose its limit for as much reasoning as its own model does.
    usual = named.score.reasoning_tokens if named and named.score else 0
    for model_id, entrant in field.allowed.items():
        most, score = entrant.model.max_output, entrant.score
        limit = most if most and most < asked else asked
        if limit < at_home and cannot_escalate:
            found.add(model_id)
        elif score and score.reasoning_tokens > (0 if limit < at_home else usual):
            answer = min(score.output_tokens - score.reasoning_tokens, limit / 2)
            if REASONING_SPREAD * score.reasoning_tokens + answer > limit:
                found.add(model_id)
    return found


def survivors(field: Field, bar: float, target: Entrant) -> list[Entrant]:
    """The proven models, best first. `target` is where a failed call would be escalated to."""
    max_latency = lower_limit(field.request.max_latency_ms, field.class_settings.max_latency_ms)
    faults = field.lineup.shortfalls(bar, max_latency)
    if without_room := cramped(field):
        faults = dict.fromkeys(without_room, "no_room_to_answer") | faults
    if signals := field.request.signals:
        faults = faults | {name: "unavailable" for name, seen in signals.items() if seen.out_of_service}
    ranked = []
    for model_id, entrant in field.allowed.items():
        score, row = entrant.score, entrant.row
        if score is None or model_id in faults:
            row.kept, row.reason = False, faults[model_id]
            if score and row.reason == "unproven":
                row.more_tasks = more_tasks_needed(score.quality, score.tasks, bar, field.settings.confidence)
        else:
            row.expected_cost = expected = expected_cost(field, entrant, target)
            row.kept = row.reason is None
            ranked.append((expected, -score.quality, score.latency_ms_p95 or inf, model_id, entrant))
    ranked.sort()
    return [ranking[-1] for ranking in ranked]


def why_none_survived(field: Field, bar: float) -> str:
    proven = {e.row.reason for e in field.allowed.values() if e.score and not shortfall(e.score, bar, None)}
    if "no_room_to_answer" in proven:
        return "proven_without_room"
    return "proven_unavailable" if "unavailable" in proven else "nothing_proven"


def expected_cost(field: Field, entrant: Entrant, target: Entrant) -> Pico:
    if entrant.score is None:
        return entrant.cost
    return with_escalations(entrant.cost, entrant.score.quality, field.cost_beside(target, entrant))


def with_escalations(cost: Pico, quality: float, escalation: Pico) -> Pico:
    return cost if cost >= escalation else cost + round((1 - quality) * escalation)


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
