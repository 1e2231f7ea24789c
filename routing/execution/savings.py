"""What a finished call would have cost on other models."""

from collections.abc import Mapping

from msgspec.structs import replace

from models_registry.money import Pico
from models_registry.prices import Prices, Usage
from models_registry.traits import MARKED
from routing.ledger.record import Record
from routing.scoring.request import LEAST_CACHED_TOKENS
from routing.scoring.snapshot import Model


def compare(record: Record, models: Mapping[str, Model]) -> None:
    decision, final = record.decision, record.final
    if not (final or record.hit or record.errands):
        return
    if not (decision.reference and decision.strongest):  # it was refused once its class was known
        record.reference_cost = record.strongest_cost = 0
        return
    record.reference_prices = models[decision.reference.model].prices
    if final and final.usage and final.status == "ok" and MARKED in final.adapted:
        record.marker_saving = final.prices.cost(final.usage.input, final.usage.output) - final.prices.charge(
            final.usage
        )
    record.reference_cost = cost_on(models[decision.reference.model], record)
    record.strongest_cost = cost_on(models[decision.strongest], record)
    if decision.bar is not None:
        record.quality = next(
            (row.quality for row in decision.candidates if row.id == record.served_by), None
        )
    if decision.shadow and decision.shadow.chosen and final and final.status == "ok" and final.usage:
        prices = models[decision.shadow.chosen].prices
        moved = prices and decision.shadow.chosen != decision.chosen
        gain = final.prices.charge(final.usage) - prices.charge(final.usage) if prices and moved else 0
        record.shadow_saving = gain - sum(
            each.cost for each in record.errands if each.purpose == "classifier"
        )


def cost_on(model: Model, record: Record) -> Pico | None:
    final, prices = record.final, model.prices
    if prices is None:
        return None
    if record.hit:
        usage = record.hit.usage
        return prices.cost(usage.input, usage.output, usage.cached + usage.cache_write)
    if final is None or record.decision.passed_over:  # the other model would have been asked only once
        return 0
    surcharge = final.surcharge or 0  # it counts on both sides, so that no saving or loss rests on it
    if final.usage and final.status == "ok" and MARKED in final.adapted and MARKED in model.traits:
        return prices.cost(final.usage.input, final.usage.output) + surcharge  # its caller marked nothing
    cost = cost_elsewhere(prices, final.usage or Usage(), prefix_lost(record, model)) + surcharge
    return min(cost, final.cost) if final.status == "failed" else cost  # no answer, no saving


def prefix_lost(record: Record, model: Model) -> int:
    """What `model` would have had cached, where the answer's own usage cannot show that."""
    request, final = record.request, record.final
    tokens = 0 if request.pin else request.cached_without_router(model, record.at)
    if not (tokens and final and (usage := final.usage)):
        return 0
    earlier = [turn.model for turn in request.turns if turn.requested == request.model]
    switched = earlier and earlier[-1] != final.model
    uncached = model.id != final.model and not (usage.cached or usage.cache_write)
    if not (switched or (uncached and tokens >= LEAST_CACHED_TOKENS)):
        return 0
    is_estimate = request.repeats or tokens == request.marked_tokens
    return tokens * usage.input // request.input_tokens if is_estimate else tokens


def cost_elsewhere(prices: Prices, usage: Usage, lost_prefix: int) -> Pico:
    """What was cached here counts as cached there, and so does a prefix that the router threw away."""
    cached = min(max(usage.cached, lost_prefix), usage.input)
    return prices.charge(
        replace(usage, cached=cached, cache_write=min(usage.cache_write, usage.input - cached))
    )
