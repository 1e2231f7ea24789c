"""What benchmark runs have cost, against what routing on their evidence has saved."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import F

from benchmark.models import Run
from models_registry.money import Pico
from routing.ledger import queries
from routing.ledger.queries import Period


@dataclass
class Payback:
    spent: Pico  # in the period
    spent_ever: Pico
    saved_ever: Pico
    saved_a_day: Pico  # in the period

    @property
    def times(self) -> float | None:
        return self.saved_ever / self.spent_ever if self.spent_ever else None

    @property
    def days_to_go(self) -> int | None:
        owed = self.spent_ever - self.saved_ever
        return -(-owed // self.saved_a_day) if owed > 0 and self.saved_a_day > 0 else None


def payback(period: Period) -> Payback:
    runs = list(Run.objects.values_list("created_at", F("booked") - F("reserved")))
    within = [spent for at, spent in runs if period.start <= at.timestamp() < period.end]
    days = max(min(period.end, datetime.now(UTC).timestamp()) - period.start, 1) / 86_400
    return Payback(
        sum(within), sum(spent for _, spent in runs), saved(period.ever), round(saved(period) / days)
    )


def saved(period: Period) -> Pico:
    """With the router on, and without the cache, which needs no evidence."""
    on = queries.grouped(period, "mode", measures=("saving", "cache_saving"))["on",]
    return on["saving"] - on["cache_saving"]
