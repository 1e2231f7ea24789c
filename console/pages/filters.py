"""How values read on a page."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django.template import Library

from models_registry import health
from models_registry.adapters.base import FAILURES
from models_registry.money import Pico, dollars, plain
from models_registry.traits import RELIANCES
from routing.ledger import queries
from routing.ledger.record import FLAWS
from routing.policies import wording
from routing.scoring import sentences
from routing.scoring.decision import key_of, provider_of

register = Library()
register.filter("key", key_of)
register.filter("provider", provider_of)
register.filter("explanation", sentences.about)
register.filter("meaning", lambda reason: sentences.REASONS[reason])
register.filter("failure", lambda failure: FAILURES[failure])
register.filter("flaw", lambda flaw: FLAWS[flaw])
register.filter("health_meaning", lambda state: health.MEANINGS[state])
register.filter("of", lambda by_name, row: by_name.get(str(row)))
register.filter("mean", queries.mean)
register.filter("pass_rate", lambda sums: sums["passes"] / sums["reports"] if sums["reports"] else None)
register.filter("reliances", lambda names: "; ".join(RELIANCES[name] for name in sorted(names)))
register.filter("conditions", wording.conditions)
register.filter("actions", wording.actions)
register.filter("moment", lambda seconds: datetime.fromtimestamp(seconds, UTC))

UNKNOWN = "—"


@register.filter
def money(amount: Pico | None) -> str:
    return UNKNOWN if amount is None else dollars(amount)


@register.filter
def signed_money(amount: Pico) -> str:
    return ("+" if amount > 0 else "") + dollars(amount)


@register.filter
def minus(penalty: float) -> str:
    return f"−{penalty:.3f}" if round(penalty, 3) else "0"


@register.filter
def price(usd: Decimal | None) -> str:
    if usd is None:
        return UNKNOWN
    whole, _, fraction = f"{plain(usd):,f}".partition(".")
    return f"${whole}.{fraction:0<2}"


@register.filter
def percent(share: float | None) -> str:
    return UNKNOWN if share is None else sentences.percent(share)


@register.filter
def signed_hundredths(change: float) -> str:
    places = 1 if abs(change) >= 0.001 else 3
    return f"{change * 100:+.{places}f}".replace("-", "−") if round(change, 5) else "0"


@register.filter
def count(number: int | None) -> str:
    return UNKNOWN if number is None else f"{number:,}"


@register.filter
def logged(value: Any) -> str:
    if value in (None, "", []):
        return UNKNOWN
    if isinstance(value, list):
        return ", ".join(map(logged, value))
    if isinstance(value, dict):
        return " ".join(f"{name} {logged(each)}" for name, each in value.items() if each is not None)
    return value if isinstance(value, str) else json.dumps(value)
