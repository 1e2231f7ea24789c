"""The content-free record of one call. The ledger stores these, so new fields need defaults."""

import random
from collections.abc import Callable
from operator import attrgetter
from typing import Literal

from msgspec import Raw, Struct, json

from models_registry.adapters.base import Failure
from models_registry.money import Pico
from models_registry.prices import Prices, Usage
from routing.scoring.decision import Decision, Observation
from routing.scoring.request import Request

Status = Literal["ok", "failed", "refused", "aborted", "advised"]
Purpose = Literal["answer", "escalation", "classifier", "embedding"]
Flaw = Literal["empty", "invalid_json", "off_schema", "broken_tool_call", "no_tool_call", "cut_short"]
# Each completes the sentence "The answer ...".
FLAWS: dict[Flaw, str] = {
    "empty": "was empty",
    "invalid_json": "was not the JSON that the call asked for",
    "off_schema": "broke the schema that the call gave",
    "broken_tool_call": "called an unknown tool, or gave one invalid arguments",
    "no_tool_call": "did not call the tool that the call required",
    "cut_short": "was cut short, with less room than the caller had allowed",
}
ID_PATTERN = "[0-9a-f]{24}"
COST = attrgetter("cost")


class Attempt(Struct, omit_defaults=True):
    """One try on one model. Until it is settled, it stands as aborted at its reserved cost."""

    model: str
    prices: Prices
    status: Status
    cost: Pico
    usage: Usage | None = None
    estimated: bool = False  # the provider did not report the usage, or what its surcharge came to
    failure: Failure | None = None
    http_status: int | None = None
    latency_ms: int | None = None
    output_limit: int | None = None  # as it was sent
    purpose: Purpose = "answer"
    flaw: Flaw | None = None
    cooling_until: float | None = None
    adapted: list[str] = []  # what was changed or left out for this model
    version: str | None = None  # the model, as the provider's answer named it
    surcharge: Pico | None = None  # the part of `cost` that is for a service tier or built-in tools


class Hit(Struct, omit_defaults=True):
    """An answer from the cache."""

    source: str  # the decision that paid for it
    usage: Usage
    similarity: float | None = None  # if the prompts were only alike


class Refusal(Struct, omit_defaults=True):
    """What stopped an attempt that the decision called for."""

    code: str
    sentence: str
    retry_at: float | None = None


class Advice(Struct):
    """What `choose` told an agent that calls the provider itself."""

    given: bool  # otherwise it was told to keep its own model
    model: str | None  # the one that it is expected to call
    prices: dict[str, Prices]  # of every model, for when it reports its usage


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
    errands: list[Attempt] = []  # calls to the classifier and the embedding model
    hit: Hit | None = None
    refusal: Refusal | None = None
    observed: Observation | None = None
    quality: float | None = None  # the score of the model that served it
    shadow_saving: Pico | None = None
    marking: Observation | None = None
    marker_saving: Pico = 0
    passed: bool | None = None  # the caller's verdict, which comes later and is stored beside the record
    advice: Advice | None = None  # with this, `served_by` and the one attempt are as the agent reported them

    @property
    def followed(self) -> bool:
        """Whether an agent was given a model, and has not reported one that is off the route."""
        return bool(self.advice and self.advice.given and self.served_by in (None, *self.decision.route))

    @property
    def final(self) -> Attempt | None:
        """The attempt that the caller heard of. If an escalation fails, the first answer stands."""
        if not self.attempts:
            return None
        last = self.attempts[-1]
        return self.attempts[-2] if last.purpose == "escalation" and last.status == "failed" else last

    @property
    def status(self) -> Status:
        if self.hit:
            return "ok"
        if not self.decision.route or (self.refusal and not self.served_by):
            return "refused"
        return final.status if (final := self.final) else "advised" if self.advice else "aborted"

    @property
    def reason(self) -> str:
        return self.refusal.code if self.refusal and not self.served_by else self.decision.reason

    @property
    def usage(self) -> Usage | None:
        return final.usage if (final := self.final) else None

    @property
    def cost(self) -> Pico:
        return sum(map(COST, self.attempts + self.errands))

    @property
    def saving(self) -> Pico | None:
        return None if self.reference_cost is None else self.reference_cost - self.cost

    @property
    def saving_vs_strongest(self) -> Pico | None:
        return None if self.strongest_cost is None else self.strongest_cost - self.cost

    @property
    def estimated(self) -> bool:
        return any(attempt.estimated for attempt in self.attempts + self.errands)

    @property
    def routed(self) -> bool:
        if self.advice:
            return self.followed
        return (self.decision.routed and bool(self.attempts or self.hit)) or self.changed

    @property
    def escalations(self) -> list[Attempt]:
        if self.decision.rule == "escalation":
            return self.attempts
        return [attempt for attempt in self.attempts if attempt.purpose == "escalation"]

    def removed_by(self, reasons: tuple[str, ...]) -> dict[str, int]:
        """The route is settled before any model is asked, so only the record knows which ones failed."""
        removed = self.decision.removed_by(reasons)
        if "excluded_failover" in removed:
            removed["excluded_failover"] = sum(attempt.status == "failed" for attempt in self.attempts)
        return removed

    @property
    def changed(self) -> bool:
        named = self.decision.named
        return (
            named is not None and self.served_by not in (None, named) and (self.followed or not self.advice)
        )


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


def moment_of(decision_id: str) -> float:
    return int(decision_id[:14], 16) / 1e6
