"""The output limit of a run's calls. Every call has one, or its worst case would swamp the cap."""

from routing.scoring.snapshot import Model

UNSTATED_LIMIT = 2000
ROOM_TO_REASON = 8000


def output_limit(model: Model, input_tokens: int, stated: int | None, reasons: bool) -> int:
    """Providers count reasoning against the limit, which is there for the answer."""
    limit = (stated or UNSTATED_LIMIT) + (ROOM_TO_REASON if reasons else 0)
    room = max(model.context - input_tokens, 1) if model.context else limit
    return min(limit, room, model.max_output or limit)
