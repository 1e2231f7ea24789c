"""Lays a decision out for reading, on its own page and under Check a decision."""

from typing import Any, NamedTuple

from console.pages.filters import signed_money
from models_registry.money import dollars
from models_registry.words import counted
from routing.ledger import story
from routing.ledger.record import Record
from routing.scoring.decision import Candidate, key_of
from routing.scoring.field import GATES, MATCH_CHECKS

MOST_ROWS = 300
STATIONS = ("Match", "Policy", "Estimate", "Select", "Execute")


def explained(record: Record) -> dict[str, Any]:
    decision = record.decision
    rows = decision.candidates
    selected = rows[0] if rows and decision.route else None
    return {
        "record": record,
        "decision": decision,
        "events": story.events(record),
        "board": board(record),
        "match": decision.removed_by(MATCH_CHECKS),
        "gates": record.removed_by(GATES),
        "rows": [(row, row.id in decision.route, delta(row, selected)) for row in rows[:MOST_ROWS]],
        "rows_left_out": max(len(rows) - MOST_ROWS, 0),
        "has_evidence": any(row.quality is not None for row in rows),
        "has_expected_cost": any(row.expected_cost is not None for row in rows),
    }


class Station(NamedTuple):
    name: str
    figure: str = "—"
    note: str = ""
    state: str = "unreached"  # or passed, or stopped


def board(record: Record) -> list[Station]:
    """The call's way through the pipeline, as far as it got."""
    decision, rows = record.decision, record.decision.candidates
    matched = [row for row in rows if row.reason not in MATCH_CHECKS]
    allowed = [row for row in matched if row.reason not in GATES]
    applied = counted(len(decision.policies), "rule") + " applied" if decision.policies else "no rule applied"
    stations = [
        Station("Match", counted(len(matched), "model"), f"of {len(rows):,} enabled", "passed"),
        Station("Policy", counted(len(allowed), "model"), applied, "passed"),
    ]
    if decision.reason == "blocked":
        stations = [Station("Match"), Station("Policy", "Blocked", applied, "stopped")]
    elif decision.chosen and not rows:  # its process died before it had explained it
        chosen = Station("Select", key_of(decision.chosen), state="passed")
        stations = [*(Station(name, state="passed") for name in STATIONS[:3]), chosen, execution(record)]
    elif not matched:
        stations = [Station("Match", "No model", decision.reason, "stopped")]
    elif not decision.chosen:
        stations[1] = stations[1]._replace(note=decision.reason, state="stopped")
    else:
        costs = [row.estimated_cost or 0 for row in allowed]
        span = " to ".join(dict.fromkeys(map(dollars, (min(costs), max(costs)))))
        score = "" if rows[0].score is None else f"score {rows[0].score:.3f}, "
        backups = counted(len(decision.route) - 1, "backup")
        stations += [
            Station("Estimate", span, counted(record.request.input_tokens, "input token"), "passed"),
            Station("Select", key_of(decision.chosen), score + backups, "passed"),
            execution(record) if record.id else Station("Execute", note="only a check"),
        ]
    return stations + [Station(name) for name in STATIONS[len(stations) :]]


def execution(record: Record) -> Station:
    if record.hit:
        return Station("Execute", "From the cache", dollars(record.cost), "passed")
    if record.advice:
        reported = f"{key_of(record.served_by or '')}, {dollars(record.cost)}"
        return Station(
            "Execute", "By the agent", reported if record.attempts else "no usage reported", "passed"
        )
    note = f"{counted(len(record.attempts), 'attempt')}, {dollars(record.cost)}"
    if record.status == "ok":
        return Station("Execute", key_of(record.served_by or ""), note, "passed")
    return Station("Execute", record.status.capitalize(), note, "stopped")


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
            return signed_money(own - other)
    return ""
