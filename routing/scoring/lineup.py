"""What every decision in one task class would otherwise work out again about the models."""

from bisect import bisect_right
from collections.abc import Collection
from functools import lru_cache, partial
from math import inf

from msgspec import Struct

from models_registry.facts import CAPABILITIES
from models_registry.prices import Prices, Rate
from routing.scoring.snapshot import Model, Score, Snapshot


class Runner(Struct, frozen=True):
    """A priced model. Its figures are shown even if its score is no longer fresh."""

    id: str
    model: Model
    prices: Prices
    fresh: Score | None = None
    quality: float | None = None
    lower_bound: float | None = None
    tasks: int | None = None


class Lineup:
    """It holds until the next score goes stale."""

    def __init__(self, models: Collection[Model], scores: dict[str, Score], now: float) -> None:
        self.unpriced = [model.id for model in models if model.prices is None]
        self.runners = [runner(each, each.prices, scores, now) for each in models if each.prices]
        self.shortfalls = lru_cache(maxsize=16)(partial(shortfalls, self.runners))
        self.strongest_of = lru_cache(maxsize=64)(partial(strongest_of, self.runners))

        # A call that is within these needs no check of each model.
        self.first_retirement = min(
            [each.retires_at for each in models if each.retires_at is not None], default=inf
        )
        self.capabilities = frozenset(CAPABILITIES).intersection(*[each.capabilities for each in models])
        self.least_context = min([each.context or inf for each in models], default=inf)
        self.longest_answer = max(
            [each.fresh.output_tokens for each in self.runners if each.fresh], default=0
        )
        self.dearest = dearest([each.prices for each in self.runners])


def lineup_of(snapshot: Snapshot, task_class: str | None, now: float) -> Lineup:
    name = task_class if task_class in snapshot.scores else None  # callers can make up any number
    scores = snapshot.scores.get(name or "", {})
    if name not in snapshot.lineups:
        snapshot.lineups[name] = sorted({score.stale_at for score in scores.values()}), {}
    changes, by_period = snapshot.lineups[name]
    if (period := bisect_right(changes, now)) not in by_period:
        by_period[period] = Lineup(snapshot.models.values(), scores, now)
    lineup: Lineup = by_period[period]
    return lineup


def runner(model: Model, prices: Prices, scores: dict[str, Score], now: float) -> Runner:
    if (score := scores.get(model.family)) is None:
        return Runner(model.id, model, prices)
    fresh = score if now < score.stale_at else None
    return Runner(model.id, model, prices, fresh, score.quality, score.lower_bound, score.tasks)


def shortfall(score: Score, bar: float, max_latency: int | None) -> str | None:
    """Why a fresh score does not prove its model, if it does not."""
    if score.quality < bar:
        return "below_bar"
    if max_latency is not None and (score.latency_ms_p95 or inf) > max_latency:
        return "too_slow" if score.latency_ms_p95 else "latency_unmeasured"
    return "unproven" if score.lower_bound < bar else None


def shortfalls(runners: list[Runner], bar: float, max_latency: int | None) -> dict[str, str]:
    """Why each model that is not proven is not."""
    found = {}
    for each in runners:
        if each.fresh is None:
            found[each.id] = "no_evidence" if each.quality is None else "stale_evidence"
        elif reason := shortfall(each.fresh, bar, max_latency):
            found[each.id] = reason
    return found


def strongest_of(runners: list[Runner], allowed: tuple[str, ...], both_count: bool) -> list[Runner]:
    """Those of the top quality tier that can be its cheapest: no other costs less for input and output."""
    among = set(allowed)
    top = max(each.model.quality_tier for each in runners if each.id in among)
    tier = [each for each in runners if each.id in among and each.model.quality_tier == top]
    if not both_count:  # the call has no input or no output, so a dearer rate may tie
        return tier
    found, least_output = [], inf
    for each in sorted(tier, key=lambda each: (each.prices.base.input, each.prices.base.output, each.id)):
        if each.prices.long_context:
            found.append(each)
        elif each.prices.base.output < least_output:
            found.append(each)
            least_output = each.prices.base.output
    return found


def dearest(prices: list[Prices]) -> Prices:
    rates = [*(each.base, *each.long_context) for each in prices]
    most_in = max([rate.input for rate in rates], default=0)
    return Prices(Rate(0, most_in, max([rate.output for rate in rates], default=0), most_in, most_in))
