"""Routing signals and budgets as the REST API gives them."""

from datetime import UTC, datetime

from console.actions.budgets import Standing
from console.actions.signals import Reading
from console.api.documents import Document, usd
from routing.scoring.decision import key_of, provider_of

SIGNAL_COLUMNS = (
    *("model", "provider", "health", "samples", "failure_rate", "penalty", "health_penalty"),
    *("reliability_penalty", "latency_penalty", "applied", "cooling_until"),
)
BUDGET_COLUMNS = (
    "key",
    "spent_today_usd",
    "daily_usd",
    "spent_this_month_usd",
    "monthly_usd",
    "requests_per_minute",
)


def signal(reading: Reading) -> Document:
    found, penalty, until = reading.signal, reading.penalty, reading.cooling_until
    parts = (penalty.total, penalty.health, penalty.reliability, penalty.latency) if penalty else [None] * 4
    values = (
        *(key_of(reading.model), provider_of(reading.model), found.health, found.samples, found.failure_rate),
        *(part and round(part, 6) for part in parts),
        bool(penalty and penalty.applied),
        until and datetime.fromtimestamp(until, UTC),
    )
    return dict(zip(SIGNAL_COLUMNS, values, strict=True))


def budget(standing: Standing) -> Document:
    amounts = (usd(amount) for gauge in standing.gauges for amount in (gauge.spent, gauge.most))
    values = (standing.key or None, *amounts, standing.budget and standing.budget.requests_per_minute)
    return dict(zip(BUDGET_COLUMNS, values, strict=True))
