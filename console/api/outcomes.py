"""Hands a caller's outcome to the ledger, and says what became of it."""

from console.actions.routing import current_snapshot
from console.api.bodies import Outcome
from console.api.shapes.decisions import Judged
from console.gateway.errors import GatewayError
from models_registry.prices import Usage
from routing.ledger import outcomes


def report(decision_id: str, key: str, said: Outcome) -> Judged:
    name, priced = resolved(said.model) if said.model else (None, ())
    call = outcomes.OwnCall(Usage(**said.usage.model_dump()) if said.usage else None, name)
    result = outcomes.report(decision_id, key, said.passed, call, priced)
    if result == "unknown":
        raise GatewayError(404, "not_found", "No call of this key has this ID.")
    if result == "unanswered":
        raise GatewayError(409, "not_answered", "This call got no answer to judge.")
    if result == "unpriced":
        which = f"“{said.model}”" if said.model else "the agent's own model"
        message = f"The decision has no price for {which}. Give `model` as the name of an enabled model."
        raise GatewayError(400, "model_not_priced", message, "model")
    return Judged(id=decision_id, passed=said.passed, result=result)


def resolved(name: str) -> tuple[str, tuple[str, ...]]:
    """An alias becomes its model's ID. With it come that model's names, if it has a price now."""
    known = current_snapshot()
    model = known.models.get(known.names.get(name, ""))
    if model is None:
        return name, ()
    return name if name == model.key else model.id, (model.id, model.key) if model.prices else ()
