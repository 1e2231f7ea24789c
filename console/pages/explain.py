"""Lays a decision out for reading, on its own page and under Check a decision."""

from typing import Any

from models_registry.money import dollars
from routing.ledger import story
from routing.ledger.record import Record
from routing.scoring.decision import Candidate
from routing.scoring.field import GATES, MATCH_CHECKS

MOST_ROWS = 300


def explained(record: Record) -> dict[str, Any]:
    decision = record.decision
    rows = decision.candidates
    selected = rows[0] if decision.route else None
    return {
        "record": record,
        "decision": decision,
        "events": story.events(record),
        "match": decision.removed_by(MATCH_CHECKS),
        "gates": decision.removed_by(GATES),
        "rows": [(row, row.id in decision.route, delta(row, selected)) for row in rows[:MOST_ROWS]],
        "rows_left_out": max(len(rows) - MOST_ROWS, 0),
        "has_evidence": any(row.quality is not None for row in rows),
        "has_expected_cost": any(row.expected_cost is not None for row in rows),
    }


def delta(row: Candidate, selected: Candidate | None) -> str:
    """The difference from the selected model, in the measure that ranked the two."""
    if selected is None or row is selected:
        return ""
    if row.score is not None and selected.score is not None:
        return f"{row.score - selected.score:+.3f}".replace("-", "−")
    for own, other in (
        (row.expected_cost, selected.expected_cost),
        (row.estimated_cost, selected.estimated_cost),
    ):
        if own is not None and other is not None:
            return ("+" if own > other else "") + dollars(own - other)
    return ""
