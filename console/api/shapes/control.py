from datetime import datetime
from typing import Annotated, TypedDict

from console.api.shapes.base import Usd, about
from models_registry.health import State


class Signal(TypedDict):
    model: str
    provider: str
    health: Annotated[State, about("Its provider's.")]
    samples: Annotated[int, about("How many recent attempts the figures rest on.")]
    failure_rate: float | None
    penalty: Annotated[float | None, about("On its weighted score. Null while there are too few samples.")]
    health_penalty: float | None
    reliability_penalty: float | None
    latency_penalty: float | None
    applied: Annotated[bool, about("The penalty counts, and is not only observed.")]
    cooling_until: Annotated[datetime | None, about("The end of its cooldown.")]


class Signals(TypedDict):
    counts: Annotated[
        dict[str, int], about("Models `tracked`, `learning`, `degraded_or_down` and `cooling`.")
    ]
    models: list[Signal]


class Budget(TypedDict):
    """Its days and months are in UTC. A null limit is no limit."""

    key: Annotated[str | None, about("The API key's name, or null for the workspace.")]
    spent_today_usd: Usd
    daily_usd: Usd | None
    spent_this_month_usd: Usd
    monthly_usd: Usd | None
    requests_per_minute: int | None


class Budgets(TypedDict):
    budgets: list[Budget]
