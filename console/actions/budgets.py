from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.utils import timezone

from console.accounts import changes
from console.accounts.models import PLAYGROUND, ApiKey
from models_registry.money import Pico
from routing.execution.limits import label, resets_at
from routing.ledger import queries
from routing.models import Budget
from routing.scoring import snapshot
from routing.scoring.snapshot import WORKSPACE

NEARLY_SPENT = 0.8


@dataclass
class Gauge:
    window: str
    spent: Pico
    most: Pico | None
    resets_at: datetime

    @property
    def share(self) -> float | None:
        return None if self.most is None else min(self.spent / self.most, 1) if self.most else 1

    @property
    def nearly_spent(self) -> bool:
        return (self.share or 0) >= NEARLY_SPENT


@dataclass
class Standing:
    key: str
    budget: Budget | None
    gauges: list[Gauge]  # the day's, then the month's
    in_use: bool


def save(actor: str, budget: Budget, version: str | None = None) -> None:
    if budget.is_empty:
        raise ValidationError("Set at least one limit, or remove the budget.")
    changes.save(actor, budget, version)


def standings() -> list[Standing]:
    """The workspace, then each key that can spend, has spent this month or has a budget."""
    today, budgets, callers = (
        timezone.now().date(),
        Budget.objects.in_bulk(field_name="key"),
        ApiKey.callers(),
    )
    spent = queries.spend(today)

    def standing(key: str) -> Standing:
        limits = budgets[key].limits() if key in budgets else snapshot.Budget()
        gauges = [
            Gauge(window, spent.get((key, label(window, today)), 0), most, resets_at(window, today))
            for window, most in (("day", limits.day), ("month", limits.month))
        ]
        return Standing(key, budgets.get(key), gauges, key in (WORKSPACE, PLAYGROUND, *callers))

    return [standing(key) for key in sorted({WORKSPACE, *budgets, *callers, *(key for key, _ in spent)})]


def warnings() -> list[str]:
    idle = Budget.objects.exclude(key__in=[WORKSPACE, PLAYGROUND, *ApiKey.callers()])
    return [
        f"No key that can call is named “{budget.key}”, so its budget holds no call yet." for budget in idle
    ]
