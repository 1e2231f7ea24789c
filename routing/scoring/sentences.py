"""Decisions and their reasons in plain words."""

from collections import Counter
from functools import lru_cache

from models_registry.money import dollars
from models_registry.traits import RELIANCES
from routing.scoring.decision import Candidate, key_of
from routing.scoring.field import GATES, MATCH_CHECKS, Field
from routing.scoring.release import release_for
from routing.scoring.select import Pick
from routing.scoring.snapshot import Mode, Policy

# Each completes the sentence "This model ...".
REASONS = {
    "no_price": "has no price",
    "retired": "has been retired",
    "missing_capability": "lacks a capability that the call needs",
    "cannot_honour": "cannot honour something that the call relies on",
    "context_too_small": "has no room for the input and the expected output",
    "provider_not_listed": "is on a provider that the caller did not list",
    "blocked": "is blocked by a policy",
    "not_enabled": "is not enabled",
    "excluded_failover": "has already failed on this call",
    "allowed_provider": "is on a provider that policy does not allow",
    "denied_provider": "is on a provider that policy denies",
    "model_override": "is not the pinned or forced model",
    "cost_cap": "would cost more than the cap",
    "allow_list": "is not on the allow list",
    "excluded": "is excluded",
    "residency": "is not known to run in a region that residency allows",
    "unavailable": "is down or cooling off",
    "no_evidence": "has no score that counts for this task class",
    "stale_evidence": "has only a stale score",
    "below_bar": "is measured below the bar",
    "too_slow": "is measured slower than the call allows",
    "latency_unmeasured": "has no measured latency, and the call has a limit",
    "unproven": "reaches the bar, but on too few tasks to be sure",
    "no_room_to_answer": "would have too little room for its reasoning or its answer",
    "dearer_than_named": "is proven, but would cost more than the model that the call named",
    "cooling": "is cooling off after a rate limit",
    "cooldown_suppressed": "is cooling off, but so is every other",
    "not_considered": "was not considered, because the model was already settled",
}
WHY_NO_EVIDENCE = {
    "no_task_class": "The call has no task class",
    "no_bar": "No bar is set for {task_class}, and the reference model has too little fresh evidence for one",
    "nothing_proven": "No model is proven to meet the {bar} bar for {task_class}",
    "proven_unavailable": "Every model proven to meet the {bar} bar for {task_class} is down or cooling off",
    "proven_without_room": "No model proven to meet the {bar} bar for {task_class} has room to answer",
    "nothing_cheaper_proven": "No cheaper model is proven to meet the {bar} bar for {task_class}",
}


@lru_cache(maxsize=1024)
def percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def held(mode: Mode, policy: Policy) -> str:
    if policy.max_mode == mode:
        return f"A policy holds the router at {mode} for this call."
    return f"The router is on for {policy.on_percent}% of such conversations, and this is not one of them."


def choice(field: Field, pick: Pick) -> str:
    if field.request.escalate_from and not pick.passed_over:
        return f"{with_class_pin(field, pick)} {not_escalated(field)}"
    return with_class_pin(field, pick)


def not_escalated(field: Field) -> str:
    if field.settings.escalation:
        return "It was not moved from a better model that can take it, so there is nothing to escalate."
    return "Escalation is switched off."


def with_class_pin(field: Field, pick: Pick) -> str:
    pin = field.class_pin
    if pin is None or pin in field.allowed or field.override:
        return why_chosen(field, pick)
    return f"The class is pinned to {pin}, which {fault_of(field, pin)}. {why_chosen(field, pick)}"


def fault_of(field: Field, model_id: str) -> str:
    return next((REASONS[row.reason or ""] for row in field.rows if row.id == model_id), "is not enabled")


def released(field: Field, pick: Pick) -> str:
    release = release_for(field)
    assert release
    moved, first = (
        f"The agent {field.request.agent} is released to {key_of(release.model)}",
        pick.route[0].model,
    )
    if pick.reason == "release_backup":
        return (
            f"{moved}, which {fault_of(field, release.model)}, so the call goes to {first.key}, its backup."
        )
    basis = "which replay {} found safe" if release.safe else "though replay {} did not find it safe"
    backup = f" Its backup is {pick.route[1].model.key}." if pick.route[1:] else ""
    return f"{moved}, {basis.format(release.replay)}.{backup}"


def why_chosen(field: Field, pick: Pick) -> str:
    chosen = pick.route[0]
    key, task_class = chosen.model.key, field.task_class
    bar = percent(pick.bar or 0)
    match pick.reason:
        case "caller_pin":
            return f"The caller pinned {key}."
        case "forced_by_policy":
            return f"A policy forces {key}."
        case "class_pin":
            return f"{key} is pinned for {task_class}."
        case "released" | "release_backup":
            return released(field, pick)
        case "tool_loop":
            return f"The call continues a tool loop, so it stays on {key}."
        case "escalated":
            return f"The caller rejected an earlier answer, so the call goes to {key}, the escalation target."
        case "router_off":
            return f"The router is not on, so the call keeps {key}, the model that it named."
        case "weighted_score":
            return f"Selected {scored(pick)}."
        case "best_scoring_proven":
            return f"Among the models proven to meet the {bar} bar for {task_class}, selected {scored(pick)}."
        case "cheapest_proven":
            return (
                f"{key} is the cheapest model proven to meet the {bar} bar for {task_class}: it passed "
                f"{percent(chosen.row.quality or 0)} of {chosen.row.tasks:,} tasks, and should cost about "
                f"{dollars(chosen.cost)}.{left_behind(field)}"
            )
    why = WHY_NO_EVIDENCE[pick.reason].format(task_class=task_class, bar=bar)
    if pick.weights:
        return f"{why}, so the weighted score selected {scored(pick)}."
    return f"{why}, so the call keeps {key}, the model that it named."


def scored(pick: Pick) -> str:
    chosen, count = pick.route[0], len(pick.route)
    place = f"the best of {count} models" if count > 1 else "the only candidate"
    return f"{chosen.model.key} (score {chosen.row.score:.3f}), {place}"


def left_behind(field: Field) -> str:
    named = field.priced.get(field.named or "")
    if named and not named.row.kept:
        return f" The call named {named.model.key}, which {REASONS[named.row.reason or '']}."
    return ""


def refusal(field: Field) -> str:
    if not field.rows:
        return "No model is enabled."
    only = field.override or field.named
    removed = Counter(row.reason for row in field.rows if only in (None, row.id))
    causes = [
        f"{key_of(only) if only else so_many(removed[reason])} {REASONS[reason]} ({reason})"
        for reason in (*MATCH_CHECKS, *GATES)
        if reason in removed
    ]
    needs = f" It needs {', '.join(sorted(field.request.needs))}." if "missing_capability" in removed else ""
    needs += relied_on(field) if "cannot_honour" in removed else ""
    return f"No model can take this call: {'; '.join(causes) or f'{only} is not enabled'}.{needs}"


def relied_on(field: Field) -> str:
    dropped = (entrant.model for entrant in field.priced.values() if entrant.row.reason == "cannot_honour")
    unmet = sorted({*field.unhonoured(model) for model in dropped})
    return f" It relies on {' and on '.join(RELIANCES[name] for name in unmet)}." if unmet else ""


def so_many(count: int) -> str:
    return "1 model" if count == 1 else f"each of {count} models"


def about(row: Candidate) -> str:
    """What became of one candidate, or nothing if it simply stayed in the running."""
    if row.reason is None:
        return ""
    text = REASONS.get(row.reason, row.reason)
    if row.reason == "unproven":
        more = (
            f"About {row.more_tasks:,} more" if row.more_tasks else "It is so near the bar that no number of"
        )
        return f"{text.capitalize()}. {more} tasks would settle it."
    return f"{text.capitalize()}."
