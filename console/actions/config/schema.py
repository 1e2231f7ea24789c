"""What a configuration file may say."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from console.actions import problems, uploads
from models_registry.facts import CAPABILITIES
from models_registry.models import Model
from models_registry.prices import MAX_TOKENS, MAX_USD_PER_MTOK
from models_registry.traits import TRAITS
from routing.validation import Strict, lower_case, refuse_repeats

Word = Annotated[str, BeforeValidator(lower_case)]
Price = Annotated[Decimal, Field(ge=0, le=MAX_USD_PER_MTOK, decimal_places=6)]


class ProviderEntry(Strict):
    name: str
    kind: Word = ""
    base_url: str = ""
    api_key_env: str = ""
    ambient_credentials: bool = False
    region: str = ""
    price_list: Word = ""
    discount_percent: Decimal = Decimal(0)
    timeout_seconds: float = 300
    run_concurrency: int = 8


class LongContextEntry(Strict):
    above_tokens: int = Field(ge=1, le=MAX_TOKENS)
    usd_per_mtok_in: Price
    usd_per_mtok_out: Price
    usd_per_mtok_cached: Price | None = None
    usd_per_mtok_cache_write: Price | None = None


class ModelFields(Strict):
    context: int | None = None
    max_output: int | None = None
    usd_per_mtok_in: Price | None = None
    usd_per_mtok_out: Price | None = None
    usd_per_mtok_cached: Price | None = None
    usd_per_mtok_cache_write: Price | None = None
    long_context: list[LongContextEntry] = []
    capabilities: list[Word] = []
    traits: list[Word] = []
    quality_tier: int | None = None
    latency_tier: int | None = None
    family: str | None = None
    retires_on: date | None = None
    successor: str | None = None

    @field_validator("*", mode="before")
    @classmethod
    def empty_clears(cls, value: Any) -> Any:
        return None if value == "" else value

    def columns(self) -> dict[str, Any]:
        """The values that were given, as a model's row holds them."""
        values = self.model_dump(exclude_unset=True, include=set(Model.EDITABLE))
        if "long_context" in values:
            values["long_context"] = Model.long_context_json(values["long_context"])
        if "capabilities" in values and set(self.capabilities) <= set(CAPABILITIES):
            values["capabilities"] = [name for name in CAPABILITIES if name in self.capabilities]
        if "traits" in values and set(self.traits) <= set(TRAITS):
            values["traits"] = [name for name in TRAITS if name in self.traits]
        return values | {name: values[name] or "" for name in ("successor", "family") if name in values}


class ModelEntry(ModelFields):
    provider: str
    key: str
    enabled: bool = False
    # An export repeats here the values that no admin set, so that applying it does not freeze them.
    following: ModelFields = ModelFields()


class AliasEntry(Strict):
    name: str
    model: str


class PolicyEntry(Strict):
    """Its other fields are its rule's, which are checked once they are merged with what is stored."""

    model_config = ConfigDict(extra="allow")

    name: str
    enabled: bool = True


class BudgetEntry(Strict):
    """With no key it is the workspace's."""

    key: str = ""
    daily_usd: Decimal | None = None
    monthly_usd: Decimal | None = None
    requests_per_minute: int | None = None

    @field_validator("daily_usd", "monthly_usd", "requests_per_minute", mode="before")
    @classmethod
    def empty_clears(cls, value: Any) -> Any:
        return None if value == "" else value


class WebhookEntry(Strict):
    """An empty `url` removes it."""

    url: str
    secret_env: str = ""


class ConfigFile(Strict):
    providers: list[ProviderEntry] = []
    models: list[ModelEntry] = []
    aliases: list[AliasEntry] = []
    policies: list[PolicyEntry] = []
    budgets: list[BudgetEntry] = []
    webhook: WebhookEntry | None = None
    routing: dict[str, Any] = {}


def read(raw: bytes, notes: list[str]) -> ConfigFile:
    file = uploads.from_toml(raw, ConfigFile, notes)
    for table, entries in {
        "providers": [entry.name for entry in file.providers],
        "models": [f"{entry.provider}/{entry.key}" for entry in file.models],
        "aliases": [entry.name for entry in file.aliases],
        "policies": [entry.name for entry in file.policies],
        "budgets": [entry.key or "the workspace" for entry in file.budgets],
    }.items():
        with problems.at(table):
            refuse_repeats(entries)
    return file
