"""Counts spend and requests against their limits."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Protocol

from models_registry.money import Pico
from routing.execution.limits import MINUTE, Claim, day_of, label, over_budget, over_rate
from routing.ledger.record import Record
from routing.scoring.snapshot import WORKSPACE

Spend = Mapping[tuple[str, str], Pico]  # by scope and label


def spend_of(records: Iterable[Record]) -> Spend:
    spent: Counter[tuple[str, str]] = Counter()
    for record in records:
        day, cost = day_of(int(record.at // 86_400)), record.cost
        for scope in {record.request.key, WORKSPACE}:
            spent[scope, label("day", day)] += cost
            spent[scope, label("month", day)] += cost
    return spent


class Meter(Protocol):
    outlives_process: bool

    async def hold(self, claim: Claim, amount: Pico) -> None:
        """Sets all that the call may cost. The first hold counts as its request. Raises `Refused`."""

    async def settle(self, claim: Claim, cost: Pico, refused: bool) -> None:
        """A call that was refused after all, and cost nothing, gets its request back."""


class MemoryMeter:
    """It counts the spend of every key, so that a budget set at noon knows of the morning."""

    outlives_process = False

    def __init__(self, spent: Spend, reported: Spend | None = None) -> None:
        self._spent = Counter(spent)
        self._held: dict[str, Pico] = defaultdict(int)
        self._requests: dict[str, deque[float]] = defaultdict(deque)
        self._reported = dict(reported or {})  # the part of `_spent` that agents spent themselves

    def hear_of(self, reported: Spend) -> None:
        """Takes all that agents have reported so far, and adds what is news."""
        for place, amount in reported.items():
            self._spent[place] += amount - self._reported.get(place, 0)
        self._reported.update(reported)

    def add(self, spent: Spend) -> None:
        """What other gateways have spent."""
        self._spent.update(spent)

    async def hold(self, claim: Claim, amount: Pico) -> None:
        now, own = time.time(), claim.held or 0
        for ceiling in claim.ceilings if amount > own else ():
            spent, others = self._spent[ceiling.scope, ceiling.label], self._held[ceiling.scope] - own
            if spent + others + amount > ceiling.most:
                raise over_budget(ceiling, claim.day, spent, others, amount, now)
        if claim.held is None and claim.rates:
            self._count(claim, now)
        claim.held = amount
        self._held[claim.key] += amount - own
        self._held[WORKSPACE] += amount - own

    def _count(self, claim: Claim, now: float) -> None:
        for scope, most in claim.rates:
            times = self._requests[scope]
            while times and times[0] <= now - MINUTE:
                times.popleft()
            if len(times) >= most:
                raise over_rate(scope, most, times[-most] + MINUTE, now)
        claim.admitted_at = now
        for scope, _ in claim.rates:
            self._requests[scope].append(now)

    async def settle(self, claim: Claim, cost: Pico, refused: bool) -> None:
        day, month = label("day", claim.day), label("month", claim.day)
        for scope in (claim.key, WORKSPACE):
            self._held[scope] -= claim.held or 0
            self._spent[scope, day] += cost
            self._spent[scope, month] += cost
        for scope, _ in claim.rates if refused else ():
            with suppress(ValueError):  # its minute has passed
                self._requests[scope].remove(claim.admitted_at)
