"""Adds records to the tables that pages and signals read, so that neither has to read the records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import log
from typing import Any

from routing.ledger.measures import Measures, Place
from routing.ledger.models import CUTS, DAY, EVERY_DIMENSION, QUARTER_HOUR, ModelDay, ObservedDay, Total
from routing.ledger.record import Attempt, Record
from routing.ledger.sql import add_up

START_UP_TOKENS = 50  # the wait for the first token is about that for this many more


def add_totals(items: Iterable[tuple[float, Place, Measures]]) -> None:
    calls = defaultdict(list)
    for at, place, measures in items:
        calls[floored(at, QUARTER_HOUR), place].append(measures)
    quarters: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    days: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for (start, place), sums in summed(calls).items():
        days[DAY, floored(start, DAY), EVERY_DIMENSION, *place].append(sums)
        for cut, kept in CUTS.items():
            narrowed = [getattr(place, name) if name in kept else "" for name in Place._fields]
            quarters[QUARTER_HOUR, start, cut, *narrowed].append(sums)
    totals = summed(quarters)
    for (_, start, *rest), sums in totals.items():
        days[DAY, floored(start, DAY), *rest].append(sums)
    add_up(Total, ("span", "start", "cut", *Place._fields), Measures._fields, totals | summed(days))


def add_model_days(records: Iterable[Record]) -> None:
    sums, greatest = ("answers", "failures", "log_pace"), ("cooling_until",)
    days: dict[tuple[int, str], dict[str, float]] = defaultdict(lambda: dict.fromkeys(sums + greatest, 0))
    for record in (each for each in records if not each.advice):  # an agent's word is not a signal
        for attempt in record.attempts + [errand for errand in record.errands if errand.cooling_until]:
            if attempt.status == "ok":
                day = days[floored(record.at, DAY), attempt.model]
                day["answers"] += 1
                day["log_pace"] += log(pace(attempt))
            elif is_providers_fault(attempt):
                day = days[floored(record.at, DAY), attempt.model]
                day["failures"] += 1
                day["cooling_until"] = max(day["cooling_until"], attempt.cooling_until or 0)
    add_up(ModelDay, ("start", "model"), sums, {key: [*day.values()] for key, day in days.items()}, greatest)


def pace(attempt: Attempt) -> float:
    """Milliseconds a token, so that long answers do not look slow."""
    return max(attempt.latency_ms or 0, 1) / (
        START_UP_TOKENS + (attempt.usage.output if attempt.usage else 0)
    )


def is_providers_fault(attempt: Attempt) -> bool:
    """Some providers answer 403 to a prompt that they will not take."""
    return (
        attempt.failure not in (None, "bad_request", "overflow", "too_large") and attempt.http_status != 403
    )


def add_observations(records: Iterable[Record]) -> None:
    moves = defaultdict(list)
    for record in records:
        for seen in (record.decision.observed, record.observed, record.marking):
            if seen:
                move = floored(record.at, DAY), seen.mechanism, seen.model, seen.instead
                moves[move].append((1, seen.cost_change, seen.same_answer))
    sums = ("calls", "cost_change", "same_answers")
    add_up(ObservedDay, ("start", "mechanism", "model", "instead"), sums, summed(moves))


def summed[Group](groups: dict[Group, list[Any]]) -> dict[Group, Sequence[int]]:
    return {group: list(map(sum, zip(*rows, strict=True))) for group, rows in groups.items()}


def floored(moment: float, span: int) -> int:
    return int(moment // span) * span
