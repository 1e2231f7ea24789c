"""Routing signals and budgets as the REST API gives them."""

from datetime import UTC, datetime

from console.actions.budgets import Standing
from console.actions.signals import Reading
from console.api.documents import usd
from console.api.shapes.control import Budget, Signal
from routing.scoring.decision import key_of, provider_of


def signal(reading: Reading) -> Signal:
    found, penalty, until = reading.signal, reading.penalty, reading.cooling_until
    return {
        "model": key_of(reading.model),
        "provider": provider_of(reading.model),
        "health": found.health,
        "samples": found.samples,
        "failure_rate": found.failure_rate,
        "penalty": round(penalty.total, 6) if penalty else None,
        "health_penalty": round(penalty.health, 6) if penalty else None,
        "reliability_penalty": round(penalty.reliability, 6) if penalty else None,
        "latency_penalty": round(penalty.latency, 6) if penalty else None,
        "applied": bool(penalty and penalty.applied),
        "cooling_until": datetime.fromtimestamp(until, UTC) if until else None,
    }


def budget(standing: Standing) -> Budget:
    day, month = standing.gauges
    return {
        "key": standing.key or None,
        "spent_today_usd": usd(day.spent),
        "daily_usd": usd(day.most),
        "spent_this_month_usd": usd(month.spent),
        "monthly_usd": usd(month.most),
        "requests_per_minute": standing.budget.requests_per_minute if standing.budget else None,
    }
