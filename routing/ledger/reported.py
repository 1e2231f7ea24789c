"""Completes the record of a call that an agent made itself, from what the agent says of it."""

from msgspec.structs import replace

from models_registry.prices import Prices, Usage
from routing.execution import savings
from routing.ledger.record import Advice, Attempt, Record
from routing.scoring.decision import key_of, provider_of
from routing.scoring.snapshot import Model


def model_called(record: Record, advice: Advice, name: str | None) -> str | None:
    """Its ID, if the decision had a price for it. Of those that share a key, the likeliest."""
    if name is None:
        model = record.served_by or advice.model
        return model if model in advice.prices else None
    likely = filter(None, (advice.model, record.decision.named, *record.decision.route, *advice.prices))
    return next((each for each in likely if name in (each, key_of(each)) and each in advice.prices), None)


def completed(record: Record, advice: Advice, model: str, usage: Usage | None) -> Record:
    record = replace(record, served_by=model)
    if usage is None:
        return record
    prices, reference = advice.prices[model], record.decision.reference
    record.attempts = [Attempt(model, prices, "ok", prices.charge(usage), usage)]
    savings.compare(record, {each: priced(each, its) for each, its in advice.prices.items()})
    if not (reference and (record.followed or model == reference.model)):
        # What an agent gains or loses by a choice of its own is not the router's doing.
        record.reference_prices = record.reference_cost = record.strongest_cost = None
    return record


def priced(model_id: str, prices: Prices) -> Model:
    return Model(model_id, provider_of(model_id), key_of(model_id), "", prices)
