"""Select: which rule picks from the field, given the router's mode and what the caller sent."""

from msgspec import Struct
from msgspec.structs import replace

from routing.scoring import evidence, release, weighted
from routing.scoring.decision import Rule
from routing.scoring.field import Entrant, Field
from routing.scoring.snapshot import Weights


class Pick(Struct):
    rule: Rule
    reason: str
    route: list[Entrant]  # the chosen model, then its backups; empty if the call must be refused
    bar: float | None = None
    weights: Weights | None = None
    target: Entrant | None = None  # of an escalation
    passed_over: Entrant | None = None


def select(field: Field, on: bool, reference: Entrant, strongest: Entrant) -> Pick:
    if field.request.pin:
        return only(field, field.override, "caller_pin", "caller_pin")
    if field.override:
        return only(field, field.override, "forced", "forced_by_policy")
    if field.named and not on:
        return only(field, field.named, "named", "router_off")

    if not on:
        pick = by_weights(field, list(field.allowed.values()), "weighted_score")
    elif field.class_pin in field.allowed:
        pick = only(field, field.class_pin, "class_pin", "class_pin")
    elif field.settings.releases and (moved := by_release(field, reference)):
        pick = moved
    else:
        pick = by_evidence(field, reference, strongest)

    loop = field.allowed.get(field.request.tool_loop_model or "")
    if loop and not (pick.route and pick.route[0] is loop):
        backups = [entrant for entrant in pick.route if entrant is not loop]
        pick = Pick("tool_loop", "tool_loop", [loop, *backups], pick.bar, pick.weights, pick.target)
    return with_escalation(field, pick, pick.target) if pick.target else pick


def with_escalation(field: Field, pick: Pick, target: Entrant) -> Pick:
    """Only a call that the evidence rule or a release moved can be escalated."""
    chosen, *backups = pick.route
    if chosen is target or chosen.model.id == field.named or not field.settings.escalation:
        pick.target = None
    elif field.request.escalate_from:
        backups = [each for each in backups if each is not target and each.row.reason not in evidence.UNFIT]
        return Pick("escalation", "escalated", [target, *backups], pick.bar, passed_over=chosen)
    return pick


def fit_target(field: Field, target: Entrant, strongest: Entrant) -> Entrant | None:
    """A bad answer is not sent on to a model that is known to be worse, or to be out of service."""
    for entrant in (target, field.allowed.get(field.settings.reference_model or ""), strongest):
        if entrant and entrant.row.reason not in ("below_bar", "unavailable"):
            return entrant
    return None


def only(field: Field, model_id: str | None, rule: Rule, reason: str, bar: float | None = None) -> Pick:
    entrant = field.allowed.get(model_id or "")
    return Pick(rule, reason, [entrant] if entrant else [], bar)


def by_weights(field: Field, entrants: list[Entrant], reason: str, bar: float | None = None) -> Pick:
    weights = weighted.weights_for(field)
    return Pick("weighted", reason, weighted.rank(field, entrants, weights), bar, weights)


def by_release(field: Field, reference: Entrant) -> Pick | None:
    """None if the call has no release, or neither its model nor a backup may take the call."""
    if not (found := release.release_for(field)):
        return None
    backups = release.backups(field, found)
    if entrant := release.released(field, found, reference):
        return Pick("release", "released", [entrant, *backups], target=backups[0] if backups else None)
    if not backups:
        return None
    return Pick("named" if backups[0].model.id == field.named else "release", "release_backup", backups)


def by_evidence(field: Field, reference: Entrant, strongest: Entrant) -> Pick:
    if field.task_class is None:
        return fall_back(field, "no_task_class")
    bar = evidence.bar_for(field.settings, field.class_settings, reference.score)
    if bar is None:
        return fall_back(field, "no_bar")
    target = (
        field.allowed.get(field.class_settings.escalate_to or "")
        or field.allowed.get(reference.model.id)
        or strongest
    )
    ranked = evidence.survivors(field, bar, target)
    if not ranked:
        return fall_back(field, evidence.why_none_survived(field, bar), bar)
    if field.named is None and (field.request.strategy or field.request.quality):
        return replace(
            by_weights(field, ranked, "best_scoring_proven", bar), target=fit_target(field, target, strongest)
        )
    if named := field.allowed.get(field.named or ""):
        ranked = evidence.around_named(field, ranked, named, target)
        if ranked[0] is named and not named.row.kept:
            return Pick("named", "nothing_cheaper_proven", ranked, bar)
    return Pick("evidence", "cheapest_proven", ranked, bar, target=fit_target(field, target, strongest))


def fall_back(field: Field, reason: str, bar: float | None = None) -> Pick:
    """Evidence cannot decide: a named model stays, and `auto` avoids what is known to be below the bar."""
    if field.named:
        return only(field, field.named, "named", reason, bar)
    for entrant in field.priced.values():  # only some have measured token counts, so none may use them
        field.reprice(entrant, field.request.output_tokens)
    allowed = list(field.allowed.values())
    entrants = [e for e in allowed if bar is None or not e.score or e.score.quality >= bar] or allowed
    entrants = [e for e in entrants if e.row.reason != "unavailable"] or entrants
    if without_room := evidence.cramped(field):
        entrants = [e for e in entrants if e.model.id not in without_room] or entrants
    for entrant in entrants:
        entrant.row.kept = True
    return by_weights(field, entrants, reason, bar)
