"""What one record adds to the totals."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from models_registry.money import Pico
from routing.ledger.record import Record
from routing.scoring.decision import key_of, provider_of

MILLION = 10**6


class Place(NamedTuple):
    task_class: str = ""
    requested: str = ""  # the ID of the model that the caller named
    model: str = ""  # the key of the one that served, or that was last tried
    provider: str = ""
    key: str = ""
    agent: str = ""
    mode: str = ""
    reason: str = ""


class Measures(NamedTuple):
    """Entries are marked by the order of these, so add new ones at the end."""

    decisions: int = 0
    routed: int = 0
    changed: int = 0
    escalated: int = 0
    cached: int = 0
    failed: int = 0
    refused: int = 0
    cost: Pico = 0
    shadowed: int = 0
    shadow_changed: int = 0
    shadow_saving: Pico = 0
    # Of the calls that had a bar, and whose model had a score. The other two are sums, in millionths.
    graded: int = 0
    quality: int = 0
    bar: int = 0
    # Of the calls that have a reference.
    referenced: int = 0
    reference_cost: Pico = 0
    saving: Pico = 0
    cache_saving: Pico = 0
    escalation_cost: Pico = 0
    failure_cost: Pico = 0
    classifier_cost: Pico = 0
    # Callers' verdicts.
    reports: int = 0
    passes: int = 0
    reported_cost: Pico = 0  # the part of `cost` that agents spent themselves
    shifted: Pico = 0  # added to `cost`, it gives what a model billed, whichever one answered


def place_of(record: Record) -> Place:
    decision, request = record.decision, record.request
    model = record.served_by or (record.attempts[-1].model if record.attempts else "")
    if record.advice and not model:
        model = record.advice.model or ""
    return Place(
        decision.task_class or "",
        decision.named or "",
        key_of(model),
        provider_of(model),
        request.key,
        request.agent or "",
        decision.mode,
        record.reason,
    )


def measures_of(record: Record) -> Measures:
    status, decision, cost = record.status, record.decision, record.cost
    shadow, quality, bar = decision.shadow, record.quality, decision.bar
    measures = Measures(
        1,
        record.routed,
        record.changed,
        bool(record.escalations),
        bool(record.hit),
        status in ("failed", "aborted"),
        status == "refused",
        cost,
        shadow is not None,
        shadow is not None and shadow.chosen != decision.chosen,
        record.shadow_saving or 0,
        *(
            (0, 0, 0)
            if quality is None or bar is None
            else (1, round(quality * MILLION), round(bar * MILLION))
        ),
        *(() if record.reference_cost is None else against_reference(record, record.reference_cost, cost)),
    )
    return measures._replace(reported_cost=cost) if record.advice and cost else measures


def against_reference(record: Record, reference_cost: Pico, cost: Pico) -> tuple[int, ...]:
    """What is left of the saving after these is routing's."""
    if len(record.attempts) == 1 and not (
        record.errands or record.decision.passed_over or record.marker_saving
    ):
        return 1, reference_cost, reference_cost - cost
    escalation = sum(attempt.cost for attempt in record.escalations)
    final, retry = record.final, record.decision.passed_over
    failures = [
        each for each in record.attempts if each.failure and each.purpose == "answer" and each is not final
    ]
    classifier = sum(errand.cost for errand in record.errands if errand.purpose == "classifier")
    embedding = sum(errand.cost for errand in record.errands) - classifier
    cache = (reference_cost if record.hit else 0) + record.marker_saving - embedding
    failure = 0 if retry else sum(attempt.cost for attempt in failures)
    return 1, reference_cost, reference_cost - cost, cache, escalation, failure, classifier


BITS = {name: 1 << place for place, name in enumerate(Measures._fields)}


def marks_of(measures: Measures) -> int:
    return sum(compress(BITS.values(), measures))


def shifts(record: Record, place: Place) -> Iterator[tuple[Place, Measures]]:
    for attempt in record.attempts + record.errands:
        biller = place._replace(model=key_of(attempt.model), provider=provider_of(attempt.model))
        if attempt.cost and biller != place:
            yield biller, Measures(shifted=attempt.cost)
            yield place, Measures(shifted=-attempt.cost)
