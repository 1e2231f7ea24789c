"""The content-free record of one call. The ledger stores these, so new fields need defaults."""

import random
from collections.abc import Callable
from typing import Literal

from msgspec import Raw, Struct, json

from models_registry.adapters.base import Failure
from models_registry.money import Pico
from models_registry.prices import Prices, Usage
from routing.scoring.decision import Decision
from routing.scoring.request import Request

Status = Literal["ok", "failed", "refused", "aborted"]


class Attempt(Struct, omit_defaults=True):
    """One try on one model. Until it is settled, it stands as aborted at its reserved cost."""

    model: str
    prices: Prices
    status: Status
    cost: Pico
    usage: Usage | None = None
    estimated: bool = False  # the provider did not report the usage
    failure: Failure | None = None
    http_status: int | None = None
    latency_ms: int | None = None
    output_limit: int | None = None  # as it was sent


class Record(Struct, omit_defaults=True):
    id: str
    at: float
    revision: int  # of the snapshot that it was decided on
    request: Request
    decision: Decision
    attempts: list[Attempt] = []
    reference_prices: Prices | None = None
    reference_cost: Pico | None = None
    strongest_cost: Pico | None = None
    served_by: str | None = None
    open: bool = False  # an intent: what stands if its process dies before saying more

    @property
    def status(self) -> Status:
        return self.attempts[-1].status if self.attempts else "refused"

    @property
    def usage(self) -> Usage | None:
        return self.attempts[-1].usage if self.attempts else None

    @property
    def cost(self) -> Pico:
        return sum(attempt.cost for attempt in self.attempts)

    @property
    def saving(self) -> Pico | None:
        return None if self.reference_cost is None else self.reference_cost - self.cost

    @property
    def saving_vs_strongest(self) -> Pico | None:
        return None if self.strongest_cost is None else self.strongest_cost - self.cost

    @property
    def estimated(self) -> bool:
        return any(attempt.estimated for attempt in self.attempts)

    @property
    def routed(self) -> bool:
        return self.decision.routed or self.changed

    @property
    def changed(self) -> bool:
        named = self.decision.named
        return named is not None and self.served_by not in (None, named)


class SkimmedDecision(Decision):
    candidates: Raw = Raw()  # type: ignore[assignment]


class Skimmed(Record):
    """A record with its candidates left unread. They are most of its bytes, and lists do not need them."""

    decision: SkimmedDecision


Reader = Callable[[bytes | str], Record]
read: Reader = json.Decoder(Record).decode
skim: Reader = json.Decoder(Skimmed).decode


def new_id(now: float) -> str:
    return first_id_at(now) + random.randbytes(5).hex()


def first_id_at(moment: float) -> str:
    """IDs begin with their time, so they sort by it."""
    return f"{min(max(int(moment * 1e6), 0), 16**14 - 1):014x}"
