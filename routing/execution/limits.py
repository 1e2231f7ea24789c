"""Budgets and rate limits as one call meets them, and what it is told when one stops it."""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from models_registry.money import Pico, dollars
from routing.ledger.record import Refusal
from routing.scoring.snapshot import WORKSPACE, Budget

MINUTE = 60
ADJECTIVES = {"day": "daily", "month": "monthly"}


class Ceiling(NamedTuple):
    scope: str  # a key's name, or the workspace
    window: str
    label: str
    most: Pico


class Claim(Struct):
    """One call's share of the limits. It belongs to the day on which the call began, as its record does."""

    id: str
    key: str
    day: date
    ceilings: list[Ceiling]
    rates: list[tuple[str, int]]  # each scope with its requests a minute
    held: Pico | None = None  # None until the call is admitted
    admitted_at: float = 0

    @classmethod
    def of(cls, decision_id: str, key: str, at: float, budgets: dict[str, Budget]) -> Claim:
        day = day_of(int(at // 86_400))
        return cls(decision_id, key, day, *limits_on(key, budgets.get(key), budgets.get(WORKSPACE), day))


class Refused(Exception):
    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


@lru_cache(maxsize=4)
def day_of(number: int) -> date:
    return date(1970, 1, 1) + timedelta(number)


@lru_cache(maxsize=8)
def label(window: str, day: date) -> str:
    return f"{day:%Y-%m-%d}" if window == "day" else f"{day:%Y-%m}"


@lru_cache(maxsize=4096)
def limits_on(
    key: str, own: Budget | None, workspace: Budget | None, day: date
) -> tuple[list[Ceiling], list[tuple[str, int]]]:
    """The month comes first: if both are spent, it is the later to reset."""
    budgets = [(scope, budget) for scope, budget in ((key, own), (WORKSPACE, workspace)) if budget]
    ceilings = [
        Ceiling(scope, window, label(window, day), most)
        for scope, budget in budgets
        for window, most in (("month", budget.month), ("day", budget.day))
        if most is not None
    ]
    return ceilings, [(scope, most) for scope, budget in budgets if (most := budget.requests_per_minute)]


def resets_at(window: str, day: date) -> datetime:
    after = day + timedelta(1) if window == "day" else (day.replace(day=1) + timedelta(32)).replace(day=1)
    return datetime(after.year, after.month, after.day, tzinfo=UTC)


def owner(scope: str) -> str:
    return "the workspace" if scope == WORKSPACE else f"the key “{scope}”"


def over_budget(
    ceiling: Ceiling, day: date, spent: Pico, reserved: Pico, wanted: Pico, now: float
) -> Refused:
    """`reserved` is what other calls hold."""
    reset = resets_at(ceiling.window, day)
    in_flight = f" Running and just finished calls have reserved {dollars(reserved)}." if reserved else ""
    only_for_now = spent + wanted <= ceiling.most
    advice = " A lower `max_tokens` would reserve less." if spent < ceiling.most else ""
    sentence = (
        f"The {ADJECTIVES[ceiling.window]} budget of {owner(ceiling.scope)} is {dollars(ceiling.most)}, and "
        f"{dollars(spent)} is spent.{in_flight} This call may cost up to {dollars(wanted)}.{advice} "
        f"The budget resets at {reset:%Y-%m-%d %H:%M} UTC."
    )
    return Refused(Refusal("budget_exceeded", sentence, now + 1 if only_for_now else reset.timestamp()))


def over_rate(scope: str, most: int, free_at: float, now: float) -> Refused:
    sentence = (
        f"The rate limit of {owner(scope)} is {most:,} requests a minute. "
        f"It resets in {max(ceil(free_at - now), 1)} s."
    )
    return Refused(Refusal("rate_limit_exceeded", sentence, free_at))
