"""The routing controls as admins state them. The page, the REST API and the configuration file share this."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from models_registry.prices import MAX_USD_PER_MTOK
from routing.scoring.snapshot import MechanismMode, Mode
from routing.validation import Name, Share, Strict, SuiteVersion, TaskClassName, as_list, lower_case, merge


@cache
def zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def checked_zone(name: str) -> str:
    if name != "UTC" and name.lower() not in zones():
        raise ValueError("Name a time zone such as UTC, Europe/Paris or Asia/Kolkata")
    return name if name == "UTC" else zones()[name.lower()]


def without_nulls(value: Any) -> Any:
    return (
        {name: each for name, each in value.items() if each is not None} if isinstance(value, dict) else value
    )


Region = Annotated[str, Field(pattern=r"^[^\s,;]{1,40}$"), BeforeValidator(lower_case)]


class WeightOptions(Strict):
    """Only their proportions matter."""

    cost: float = Field(0.4, ge=0, le=1000)
    latency: float = Field(0.2, ge=0, le=1000)
    quality: float = Field(0.4, ge=0, le=1000)

    @model_validator(mode="after")
    def some_weight(self) -> Self:
        if not self.cost + self.latency + self.quality:
            raise ValueError("At least one weight must be above zero")
        return self


class ClassOptions(Strict):
    bar: Share | None = None
    pin: Name | None = None
    escalate_to: Name | None = None
    max_latency_ms: int | None = Field(None, gt=0, le=10**9)
    description: Name | None = None


class ClassifierOptions(Strict):
    model: Name | None = None
    timeout_ms: int = Field(2000, ge=10, le=60_000)


class CacheOptions(Strict):
    enabled: bool = False
    ttl_seconds: int = Field(3600, ge=1, le=366 * 86_400)
    max_mb: int = Field(64, ge=1, le=100_000)


class MechanismOptions(Strict):
    mode: Annotated[MechanismMode, BeforeValidator(lower_case)] = "observe"
    min_confidence: Share = 0.7


class SemanticCacheOptions(MechanismOptions):
    mode: Annotated[MechanismMode, BeforeValidator(lower_case)] = "off"
    provider: Name | None = None
    model: Annotated[Name, Field(max_length=200)] | None = None
    usd_per_mtok: float | None = Field(None, ge=0, le=MAX_USD_PER_MTOK)

    @model_validator(mode="after")
    def has_an_embedding_model(self) -> Self:
        if self.mode != "off" and None in (self.provider, self.model, self.usd_per_mtok):
            raise ValueError("It needs an embedding model: give its provider, its key and its price")
        return self


class Mechanisms(Strict):
    adjustments: MechanismOptions = MechanismOptions()
    cache_markers: MechanismOptions = MechanismOptions()
    semantic_cache: SemanticCacheOptions = SemanticCacheOptions()


class RemeasureOptions(Strict):
    """Off without a monthly cap."""

    monthly_usd: float | None = Field(None, ge=0, le=1_000_000)
    every_days: int = Field(30, ge=0, le=36_500)
    days_before_stale: int = Field(7, ge=0, le=36_500)
    on_new_model: bool = True
    on_price_change: bool = True
    on_new_version: bool = True
    tasks: int = Field(150, ge=20, le=100_000)


class RoutingOptions(Strict):
    mode: Annotated[Mode, BeforeValidator(lower_case)] = "off"
    default_bar: Share | None = None
    confidence: float = Field(0.95, ge=0, lt=1)
    max_evidence_age_days: int = Field(90, ge=1, le=36_500)
    min_suite_version: SuiteVersion | None = None
    use_published: bool = True
    reference_model: Name | None = None
    weights: WeightOptions = WeightOptions()
    affinity_window_seconds: int = Field(300, ge=0, le=86_400)
    allow_models: list[Name] = []
    exclude_models: list[Name] = []
    residency: Annotated[list[Region], BeforeValidator(as_list)] = []
    classes: Annotated[dict[TaskClassName, ClassOptions], BeforeValidator(without_nulls)] = {}
    escalation: bool = True
    health_check_seconds: int = Field(60, ge=0, le=86_400)
    cooldown_seconds: int = Field(15, ge=0, le=3600)
    classifier: ClassifierOptions = ClassifierOptions()
    cache: CacheOptions = CacheOptions()
    mechanisms: Mechanisms = Mechanisms()
    remeasure: RemeasureOptions = RemeasureOptions()
    time_zone: Annotated[str, AfterValidator(checked_zone)] = "UTC"
    retention_days: int | None = Field(None, ge=1, le=36_500)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def patched(self, changes: dict[str, Any]) -> Self:
        """Raises `ValueError`, mostly as a `pydantic.ValidationError`."""
        if changes.get("reference_model") == "auto":
            changes = changes | {"reference_model": None}
        return self.model_validate(merge(self.model_dump(), changes))

    def model_names(self) -> Iterator[tuple[str, str]]:
        """Each model that a setting names, after the setting's place."""
        if self.reference_model:
            yield "reference_model", self.reference_model
        if self.classifier.model:
            yield "classifier.model", self.classifier.model
        yield from (("allow_models", name) for name in self.allow_models)
        yield from (("exclude_models", name) for name in self.exclude_models)
        for task_class, options in self.classes.items():
            for setting in ("pin", "escalate_to"):
                if name := getattr(options, setting):
                    yield f"classes.{task_class}.{setting}", name
