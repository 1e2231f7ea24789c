"""Everything the router knows, frozen at one moment. Times are seconds since the epoch."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from models_registry.money import Pico
from models_registry.prices import Prices

AUTO = "auto"
WORKSPACE = ""  # stands where a key's name would, in a budget
TASK_CLASS_PATTERN = "[a-z0-9][a-z0-9_-]{0,63}"

Mode = Literal["off", "shadow", "on"]
Strategy = Literal["balanced", "cost", "latency", "intelligence"]
Tier = Literal["economy", "standard", "premium"]
MechanismMode = Literal["off", "observe", "auto"]


class Weights(Struct, frozen=True):
    cost: float = 0.4
    latency: float = 0.2
    quality: float = 0.4


class Model(Struct, frozen=True):
    """An enabled model. Its ID is `provider/key`."""

    id: str
    provider: str
    key: str
    family: str
    prices: Prices | None
    capabilities: frozenset[str] = frozenset()
    context: int | None = None
    max_output: int | None = None
    quality_tier: int = 3
    latency_tier: int = 3
    region: str = ""
    retires_at: float | None = None
    enabled_at: float = 0
    traits: frozenset[str] = frozenset()
    lacks: frozenset[str] = frozenset()  # of `RELIANCES`: what it cannot be told
    doubts: frozenset[str] = frozenset()  # and what it may not honour


class Score(Struct, frozen=True):
    """The one measurement that counts for a model family on a task class."""

    quality: float
    lower_bound: float
    tasks: int
    stale_at: float
    output_tokens: int  # the mean, reasoning included
    latency_ms_p95: float | None = None
    reasoning_tokens: int = 0  # the mean


class TaskClass(Struct, frozen=True):
    bar: float | None = None
    pin: str | None = None
    escalate_to: str | None = None
    max_latency_ms: int | None = None


NO_CLASS_SETTINGS = TaskClass()


class Mechanism(Struct, frozen=True):
    mode: MechanismMode
    min_confidence: float = 0.7


class Classifier(Struct, frozen=True):
    model: str
    timeout_seconds: float
    classes: dict[str, str]  # each with its description


class Cache(Struct, frozen=True):
    enabled: bool = False
    ttl_seconds: int = 3600
    max_bytes: int = 64 * 2**20
    embedder: Model | None = None


class Budget(Struct, frozen=True):
    day: Pico | None = None
    month: Pico | None = None
    requests_per_minute: int | None = None


class Release(Struct, frozen=True):
    """One agent's move to a model."""

    model: str
    previous: str
    moves: frozenset[str]  # the calls that ask for one of these: a model's ID, or `auto`
    replay: int
    safe: bool  # the replay's verdict
    lapses_at: float
    measured_since: dict[str, float] = {}  # by task class: its model's quality, as found after the replay


class Settings(Struct, frozen=True):
    mode: Mode = "off"
    default_bar: float | None = None
    confidence: float = 0.95
    classes: dict[str, TaskClass] = {}
    allow_models: frozenset[str] = frozenset()
    exclude_models: frozenset[str] = frozenset()
    residency: tuple[str, ...] = ()
    reference_model: str | None = None
    weights: Weights = Weights()
    affinity_window_seconds: int = 300
    escalation: bool = True
    health_check_seconds: int = 60
    cooldown_seconds: float = 15
    adjustments: Mechanism = Mechanism("observe")
    cache_markers: Mechanism = Mechanism("observe")
    semantic_cache: Mechanism = Mechanism("off")
    cache: Cache = Cache()
    releases: dict[str, Release] = {}  # by agent

    def of_class(self, task_class: str | None) -> TaskClass:
        return self.classes.get(task_class or "", NO_CLASS_SETTINGS)


class Conditions(Struct, frozen=True):
    """All must hold; one that is left out holds for every request."""

    key: str | None = None
    agent: str | None = None
    env: str | None = None
    task_class: str | None = None
    models: frozenset[str] = frozenset()  # any of these names
    capabilities: frozenset[str] = frozenset()
    min_input_tokens: int = 0
    max_input_tokens: int | None = None


class Policy(Struct, frozen=True, cache_hash=True):
    when: Conditions = Conditions()
    allow_providers: frozenset[str] | None = None
    deny_providers: frozenset[str] = frozenset()
    force_model: str | None = None
    max_cost: Pico | None = None
    preferred_tier: Tier | None = None
    task_class: str | None = None
    block: str | None = None
    max_mode: Mode = "on"
    on_percent: int = 100
    cache: bool | None = None
    names: tuple[str, ...] = ()  # its own, or those of the policies that it combines


class Snapshot(Struct, frozen=True, dict=True):
    models: dict[str, Model] = {}  # by ID
    names: dict[str, str] = {}  # every name that a caller may send, to a model's ID or to `auto`
    settings: Settings = Settings()
    scores: dict[str, dict[str, Score]] = {}  # by task class, then family
    policies: tuple[Policy, ...] = ()
    budgets: dict[str, Budget] = {}  # by the key's name
    classifier: Classifier | None = None

    @cached_property
    def lineups(self) -> dict[str | None, tuple[list[float], dict[int, Any]]]:
        """For `lineup_of`, by task class: when its scores go stale, and the lineups between those times."""
        return {}

    @cached_property
    def with_only(self) -> Callable[[str], Snapshot]:
        """The same with just one of its models. Each is made once, so that it keeps its lineups."""
        whole = replace(self)  # a copy, or each would keep the other alive
        return cache(lambda model_id: replace(whole, models={model_id: whole.models[model_id]}))

    def fresh_score(self, task_class: str, family: str, now: float) -> Score | None:
        score = self.scores.get(task_class, {}).get(family)
        return score if score and now < score.stale_at else None

    def scored_classes(self) -> set[str]:
        """Those in which an enabled model has a score."""
        families = {model.family for model in self.models.values()}
        return {name for name, scores in self.scores.items() if not families.isdisjoint(scores)}
