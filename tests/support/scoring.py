"""Snapshots for tests of the scoring module, with no database behind them."""

from decimal import Decimal

from models_registry.facts import CAPABILITIES
from models_registry.prices import Prices, Rate
from routing.scoring import decide
from routing.scoring.bound import lower_bound
from routing.scoring.request import Request
from routing.scoring.snapshot import Model, Score, Settings, Snapshot

NOW = 1_800_000_000.0
CLASS = "extraction"


def prices(*usd_per_mtok):
    return Prices(Rate.per_million(*(None if usd is None else Decimal(str(usd)) for usd in usd_per_mtok)))


def model(key, usd_in=1, usd_out=None, cached=None, provider="p", **fields):
    priced = None if usd_in is None else prices(usd_in, usd_in if usd_out is None else usd_out, cached)
    fields = {"family": key, "capabilities": frozenset(CAPABILITIES), "context": 128_000} | fields
    return Model(id=f"{provider}/{key}", provider=provider, key=key, prices=priced, **fields)


def score(quality=0.98, tasks=1000, stale=False, confidence=0.95, **fields):
    bound = lower_bound(quality * tasks, tasks, confidence)
    fields = {"output_tokens": 500, "latency_ms_p95": 1000} | fields
    return Score(quality, bound, tasks, stale_at=NOW if stale else NOW + 1, **fields)


def snapshot(models, scores=None, policies=(), **settings):
    names = {name: each.id for each in models for name in (each.key, each.id)}
    by_id = {each.id: each for each in models}
    return Snapshot(by_id, names, Settings(**settings), {CLASS: scores or {}}, tuple(policies))


def ask(snapshot, model="auto", **fields):
    return decide(
        snapshot, Request(**{"model": model, "input_tokens": 1000, "task_class": CLASS} | fields), NOW
    )


def rows(decision):
    return {row.id.partition("/")[2]: row for row in decision.candidates}


def route(decision):
    return [model_id.partition("/")[2] for model_id in decision.route]
