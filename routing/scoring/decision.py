"""A decision and its explanation. The ledger stores these, so add fields at the end, with defaults."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from models_registry.money import Pico
from routing.scoring.snapshot import Mode, Weights

# Who or what picked the model. The caller did in the first two.
Rule = Literal[
    "named",
    "caller_pin",
    "forced",
    "class_pin",
    "release",
    "tool_loop",
    "evidence",
    "escalation",
    "weighted",
    "refused",
]


class Penalty(Struct, frozen=True):
    health: float
    reliability: float
    latency: float
    total: float
    applied: bool
    confident: bool = False  # it rests on enough samples to be applied


class Observation(Struct, frozen=True):
    """What a mechanism that only observes would have done to a call."""

    mechanism: str
    model: str
    instead: str  # the same model if nothing would have changed, and blank for the cache
    cost_change: Pico
    same_answer: bool = False


class Candidate(Struct, array_like=True, omit_defaults=True, gc=False):
    id: str
    kept: bool = True
    reason: str | None = None
    estimated_cost: Pico | None = None
    quality: float | None = None
    lower_bound: float | None = None
    tasks: int | None = None
    expected_cost: Pico | None = None
    score: float | None = None
    more_tasks: int | None = None
    affinity: bool = False
    penalty: Penalty | None = None

    def drop(self, reason: str) -> None:
        self.kept, self.reason = False, reason


class Reference(Struct, frozen=True):
    model: str
    source: Literal["client", "workspace", "strongest"]


class Decision(Struct, omit_defaults=True):
    mode: Mode
    rule: Rule
    reason: str
    sentence: str
    route: tuple[str, ...] = ()  # the chosen model's ID, then its backups'
    named: str | None = None
    task_class: str | None = None
    bar: float | None = None
    weights: Weights | None = None
    reference: Reference | None = None
    strongest: str | None = None
    saving: Pico | None = None
    saving_vs_strongest: Pico | None = None
    candidates: list[Candidate] = []
    shadow: Decision | None = None
    policies: tuple[str, ...] = ()  # the names of those that applied
    max_cost: Pico | None = None
    escalate_to: str | None = None  # where a bad answer would send it
    passed_over: str | None = None  # the model that it would have had without `escalate_from`
    cacheable: bool = False
    observed: Observation | None = None

    @property
    def chosen(self) -> str | None:
        return self.route[0] if self.route else None

    def removed_by(self, reasons: tuple[str, ...]) -> dict[str, int]:
        removed = Counter(row.reason for row in self.candidates)
        return {reason: removed[reason] for reason in reasons}

    @property
    def routed(self) -> bool:
        return self.rule not in ("named", "caller_pin", "refused")


def key_of(model_id: str) -> str:
    return model_id.partition("/")[2]


def provider_of(model_id: str) -> str:
    return model_id.partition("/")[0]
