"""A policy as admins state it. The page and the configuration file share this."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from models_registry.prices import MAX_TOKENS
from routing.scoring.snapshot import Tier
from routing.validation import Name, Strict, TaskClassName, as_list, lower_case

Capability = Annotated[Literal["streaming", "tools", "json_mode", "vision"], BeforeValidator(lower_case)]
Label = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f\x7f]*$")]
Providers = Annotated[list[Name], BeforeValidator(as_list)]


class When(Strict):
    key: Label | None = None
    agent: Label | None = None
    env: Label | None = None
    task_class: TaskClassName | None = None
    model: Name | None = None
    capabilities: Annotated[list[Capability], BeforeValidator(as_list)] = []
    min_input_tokens: int | None = Field(None, ge=0, le=MAX_TOKENS)
    max_input_tokens: int | None = Field(None, ge=0, le=MAX_TOKENS)

    @model_validator(mode="after")
    def can_hold(self) -> Self:
        if self.max_input_tokens is not None and (self.min_input_tokens or 0) > self.max_input_tokens:
            raise ValueError("The fewest input tokens are more than the most")
        return self


class Rule(Strict):
    when: When = When()
    allow_providers: Providers = []
    deny_providers: Providers = []
    force_model: Name | None = None
    max_cost_usd: Decimal | None = Field(None, ge=0, le=10**6, decimal_places=12)
    preferred_tier: Annotated[Tier, BeforeValidator(lower_case)] | None = None
    task_class: TaskClassName | None = None
    block: Annotated[str, Field(min_length=1, max_length=500)] | None = None
    max_mode: Annotated[Literal["off", "shadow"], BeforeValidator(lower_case)] | None = None
    on_percent: int | None = Field(None, ge=0, le=100)
    cache: bool | None = None
    reason: Annotated[str, Field(min_length=1, max_length=500)] | None = None  # for moving an agent

    @model_validator(mode="after")
    def does_something(self) -> Self:
        if not self.model_dump(exclude={"when", "reason"}, exclude_defaults=True):
            raise ValueError("A policy needs at least one action")
        if self.task_class and self.when.task_class:
            raise ValueError("A default task class is for calls that have none, so it cannot depend on one")
        return self
