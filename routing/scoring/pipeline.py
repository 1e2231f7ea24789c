"""Match, Policy, Estimate and Select, from end to end."""

from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from routing.scoring import sentences, weighted
from routing.scoring.decision import Candidate, Decision
from routing.scoring.field import Entrant, Field
from routing.scoring.policy import combine, lower_limit, mode_for
from routing.scoring.request import Request
from routing.scoring.select import Pick, select
from routing.scoring.snapshot import AUTO, Mode, Model, Policy, Snapshot

BY_ID, MODEL_ID = attrgetter("id"), attrgetter("model.id")
UNEXPLAINED = "The gateway stopped just after it chose, before it had recorded its reasons."


class Grounds(Struct):
    field: Field
    pick: Pick
    against: Entrant
    strongest: Entrant


def decide(snapshot: Snapshot, request: Request, now: float, explain: bool = True) -> Decision:
    """Without `explain` the route is the same, but its sentence, table, savings and shadow are left out."""
    ruling = Ruling(snapshot, request, now, route_only=not explain)
    return ruling.explained() if explain else ruling.decision


class Ruling:
    """`decision` is enough to make the call. Its explanation can wait until the provider is at work."""

    def __init__(self, snapshot: Snapshot, request: Request, now: float, route_only: bool = False) -> None:
        policy = combine(snapshot.policies, request)
        mode = mode_for(snapshot.settings.mode, policy, request)
        decision, self._grounds = rule_in(mode, snapshot, request, policy, now, route_only)
        decision.policies, decision.max_cost = policy.names, lower_limit(request.max_cost, policy.max_cost)
        cache = snapshot.settings.cache.enabled if policy.cache is None else policy.cache
        decision.cacheable = cache and request.cache
        self.decision, self._case = decision, (snapshot, request, policy, now)

    def explained(self) -> Decision:
        snapshot, request, policy, now = self._case
        decision = with_reasons(self.decision, self._grounds)
        if decision.mode != snapshot.settings.mode and decision.route:
            decision.sentence = f"{sentences.held(decision.mode, policy)} {decision.sentence}"
        if decision.mode == "shadow":
            decision.shadow = decide_in("on", snapshot, request.had_the_router_been_on(), policy, now)
        return decision


def decide_in(mode: Mode, snapshot: Snapshot, request: Request, policy: Policy, now: float) -> Decision:
    return with_reasons(*rule_in(mode, snapshot, request, policy, now))


def rule_in(
    mode: Mode, snapshot: Snapshot, request: Request, policy: Policy, now: float, route_only: bool = False
) -> tuple[Decision, Grounds | None]:
    """A refusal has its reasons at once, and so no grounds to find them in later."""
    target = snapshot.names.get(request.model, AUTO if request.model == AUTO else None)
    if target is None:
        sentence = f"No enabled model or alias is named “{request.model}”."
        return Decision(mode, "refused", "model_not_found", sentence, task_class=request.task_class), None
    named = None if target == AUTO else target
    if policy.block is not None:
        task_class = request.task_class or policy.task_class or request.classified
        return Decision(mode, "refused", "blocked", policy.block, named=named, task_class=task_class), None
    if request.pin and named is None:
        sentence = "A pin needs a model's name, and this call leaves the choice to the router."
        return Decision(mode, "refused", "nothing_to_pin", sentence, task_class=request.task_class), None

    if route_only:
        snapshot = narrowed(snapshot, request, policy, named, mode)
    field = Field(snapshot, request, policy, named, mode == "on", now)
    if not field.allowed and "strict" in request.relies_on:  # an answer without the guarantee beats none
        lenient = replace(request, relies_on=request.relies_on - {"strict"})
        field = Field(snapshot, lenient, policy, named, mode == "on", now)
    if not field.allowed:
        return refusal(mode, field), None
    strongest = field.strongest()
    reference = field.reference(strongest)
    against = field.priced[reference.model]
    pick = select(field, mode == "on", against, strongest)
    if not pick.route:
        return refusal(mode, field), None
    decision = Decision(
        mode,
        pick.rule,
        pick.reason,
        UNEXPLAINED,
        tuple(map(MODEL_ID, pick.route)),
        named,
        field.task_class,
        pick.bar,
        pick.weights,
        reference,
        strongest.model.id,
        escalate_to=pick.target.model.id if pick.target else None,
        passed_over=pick.passed_over.model.id if pick.passed_over else None,
    )
    return decision, Grounds(field, pick, against, strongest)


def with_reasons(bare: Decision, grounds: Grounds | None) -> Decision:
    """It is a copy, as the bare one may have been recorded."""
    if grounds is None:
        return replace(bare)
    field, pick, chosen = grounds.field, grounds.pick, grounds.pick.route[0]
    for compared in (grounds.against, grounds.strongest):
        if compared.score is None:  # so that its estimate, like the saving, is for the same work
            field.reprice(compared, chosen.output_tokens)
    decision = replace(bare, sentence=sentences.choice(field, pick), candidates=table(field, pick.route))
    if pick.passed_over:  # the reference model would have been asked only once
        decision.saving = decision.saving_vs_strongest = -chosen.cost
        return decision
    decision.saving = field.saving(chosen, grounds.against)
    decision.saving_vs_strongest = field.saving(chosen, grounds.strongest)
    if pick.rule == "weighted" and field.request.signals:
        decision.observed = weighted.observed(pick.route)
    return decision


def narrowed(snapshot: Snapshot, request: Request, policy: Policy, named: str | None, mode: Mode) -> Snapshot:
    """Where only one model can be chosen, the others are there for the explanation alone."""
    only = named if request.pin else policy.force_model or (None if mode == "on" else named)
    return snapshot.with_only(only) if only and only in snapshot.models else snapshot


def wants_class(snapshot: Snapshot, decision: Decision) -> bool:
    """The classifier is asked only where a class could change the choice, or bring a policy to bear."""
    if not snapshot.classifier or decision.task_class or decision.mode == "off" or not decision.route:
        return False
    fixed = decision.rule in ("caller_pin", "forced")
    return not fixed or any(policy.when.task_class for policy in snapshot.policies)


def obstacles(snapshot: Snapshot, request: Request, now: float) -> dict[str, str | None]:
    """For every model, what would stop a call that was pinned to it: a fence, a lack, or nothing."""
    policy = combine(snapshot.policies, request)
    if policy.block is not None:
        return dict.fromkeys(snapshot.models, "blocked")
    field = Field(snapshot, request, replace(policy, force_model=None), None, False, now)
    return {row.id: row.reason for row in field.rows}


def may_see(snapshot: Snapshot, request: Request, helper: Model, now: float) -> bool:
    """Whether the fences of a call let its text go to a model that helps with it, and does not answer it."""
    policy = replace(combine(snapshot.policies, request), force_model=None, max_cost=None)
    settings = snapshot.settings
    if helper is settings.cache.embedder:  # it is not in the registry, so no allow list can name it
        settings = replace(settings, allow_models=frozenset())
    alone = Snapshot({helper.id: helper}, settings=settings)
    return bool(Field(alone, Request(output_tokens=0), policy, None, False, now).allowed)


def refusal(mode: Mode, field: Field) -> Decision:
    return Decision(
        mode,
        "refused",
        "no_candidates",
        sentences.refusal(field),
        named=field.named,
        task_class=field.task_class,
        candidates=table(field, []),
    )


def table(field: Field, route: list[Entrant]) -> list[Candidate]:
    """The route in its order, then every other model with the reason why it is not on it."""
    on_route = {entrant.model.id: entrant.row for entrant in route}
    others = sorted([row for row in field.rows if row.id not in on_route], key=BY_ID)
    for row in others:
        if row.kept:
            row.drop(row.reason or "not_considered")
    return [*on_route.values(), *others]
