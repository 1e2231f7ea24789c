"""How much of a call's input is priced at each model's cached rate."""

from routing.scoring.request import Request
from routing.scoring.snapshot import Snapshot

# A prefix that has come back this often should come back often enough to repay warming another model's cache.
LASTING_REPEATS = 10


def warm_tokens(
    snapshot: Snapshot, request: Request, named: str | None, on: bool, now: float
) -> dict[str, int]:
    """With the router on, it looks past this call: a cache that a move left cold would else never be used."""
    held, we_mark = request.warm_prefixes(now), snapshot.settings.cache_markers.mode == "auto"
    caching = {
        name: model for name, model in snapshot.models.items() if we_mark or request.is_cached_by(model)
    }
    if not on:
        return {name: tokens for name, tokens in held.items() if name in caching}
    seen = max(held.values(), default=0)
    lasting, fresh = request.repeats >= LASTING_REPEATS, request.marked_afresh(seen)
    warm = {name: (seen if lasting else held.get(name, 0)) + fresh for name in caching}
    if named in caching:
        warm[named] = max(warm[named], request.cached_without_router(caching[named], now))
    return warm
