"""The configuration file. The database is the truth: applying a file changes only what the file names."""

import os
import tomllib
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import tomli_w
from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import BeforeValidator, Field, field_validator

from console.accounts import changes
from console.accounts.models import Change
from console.actions import problems
from console.actions.models import alias_target, save_model
from console.actions.providers import save_provider
from console.actions.routing import change_settings
from models_registry.facts import CAPABILITIES
from models_registry.models import Alias, Model, Provider
from models_registry.money import plain
from models_registry.prices import MAX_TOKENS, MAX_USD_PER_MTOK
from routing.models import RoutingSettings
from routing.options import Strict, lower_case

Word = Annotated[str, BeforeValidator(lower_case)]
Price = Annotated[Decimal, Field(ge=0, le=MAX_USD_PER_MTOK, decimal_places=6)]


class ProviderEntry(Strict):
    name: str
    kind: Word = ""
    base_url: str = ""
    api_key_env: str = ""
    region: str = ""
    price_list: Word = ""
    timeout_seconds: float = 300


class LongContextEntry(Strict):
    above_tokens: int = Field(ge=1, le=MAX_TOKENS)
    usd_per_mtok_in: Price
    usd_per_mtok_out: Price
    usd_per_mtok_cached: Price | None = None
    usd_per_mtok_cache_write: Price | None = None


class ModelEntry(Strict):
    provider: str
    key: str
    enabled: bool = False
    context: int | None = None
    max_output: int | None = None
    usd_per_mtok_in: Price | None = None
    usd_per_mtok_out: Price | None = None
    usd_per_mtok_cached: Price | None = None
    usd_per_mtok_cache_write: Price | None = None
    long_context: list[LongContextEntry] = []
    capabilities: list[Word] = []
    quality_tier: int | None = None
    latency_tier: int | None = None
    family: str | None = None
    retires_on: date | None = None
    successor: str | None = None

    @field_validator("*", mode="before")
    @classmethod
    def empty_clears(cls, value: Any) -> Any:
        return None if value == "" else value


class AliasEntry(Strict):
    name: str
    model: str


class ConfigFile(Strict):
    providers: list[ProviderEntry] = []
    models: list[ModelEntry] = []
    aliases: list[AliasEntry] = []
    routing: dict[str, Any] = {}


def apply(actor: str, raw: bytes, dry_run: bool = False) -> tuple[list[Change], list[str]]:
    """What changed, and what is allowed but probably not meant."""
    file = read(raw)
    with changes.writing():
        last_change = Change.objects.values_list("id", flat=True).first() or 0
        for index, provider in enumerate(file.providers):
            with problems.at(f"{problems.place('providers', index)} ({provider.name})"):
                apply_provider(actor, provider)
        for index, model in enumerate(file.models):
            with problems.at(f"{problems.place('models', index)} ({model.key})"):
                apply_model(actor, model)
        for index, alias in enumerate(file.aliases):
            with problems.at(f"{problems.place('aliases', index)} ({alias.name})"):
                apply_alias(actor, alias)
        with problems.at("routing"):
            change_settings(actor, file.routing)
        result = list(Change.objects.filter(id__gt=last_change).reverse()), warnings()
        transaction.set_rollback(dry_run)
    return result


def read(raw: bytes) -> ConfigFile:
    try:
        document = tomllib.loads(problems.within_limit(raw).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValidationError("The file is not UTF-8 text, which TOML requires. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"The file is not valid TOML: {error}.") from None
    with problems.at():
        file = ConfigFile.model_validate(document)
    for table, entries in {
        "providers": [entry.name for entry in file.providers],
        "models": [f"{entry.provider}/{entry.key}" for entry in file.models],
        "aliases": [entry.name for entry in file.aliases],
    }.items():
        if twice := [name for name, count in Counter(entries).items() if count > 1]:
            raise ValidationError({table: f"“{twice[0]}” is there more than once."})
    return file


def apply_provider(actor: str, entry: ProviderEntry) -> None:
    provider = Provider.objects.filter(name=entry.name).first() or Provider()
    if "api_key_env" in entry.model_fields_set:
        # A copy is stored, so that a server started without the variable still has the key.
        secret = os.environ.get(entry.api_key_env, "").strip()
        if secret or entry.api_key_env != provider.api_key_env:
            provider.set_api_key(secret)
    for name in entry.model_fields_set:
        setattr(provider, name, getattr(entry, name))
    save_provider(actor, provider)


def apply_model(actor: str, entry: ModelEntry) -> None:
    provider = Provider.objects.filter(name=entry.provider).first()
    if provider is None:
        raise ValidationError({"provider": f"No provider is named “{entry.provider}”."})
    model = provider.models.filter(key=entry.key).first() or Model(provider=provider, key=entry.key)
    values = entry.model_dump(exclude_unset=True, exclude={"provider", "key", "enabled"})
    if "long_context" in values:
        values["long_context"] = Model.long_context_json(values["long_context"])
    if "capabilities" in values and set(values["capabilities"]) <= set(CAPABILITIES):
        values["capabilities"] = [name for name in CAPABILITIES if name in values["capabilities"]]
    if "successor" in values:
        values["successor"] = values["successor"] or ""
    edited = [name for name, value in values.items() if model.pk is None or value != getattr(model, name)]
    for name in edited:
        setattr(model, name, values[name])
    was_enabled = model.enabled
    if "enabled" in entry.model_fields_set:
        model.switch(entry.enabled)
    if edited or model.pk is None or model.enabled != was_enabled:
        save_model(actor, model, edited)


def apply_alias(actor: str, entry: AliasEntry) -> None:
    alias = Alias.objects.filter(name=entry.name).first() or Alias(name=entry.name)
    alias.model = alias_target(entry.model)
    changes.save(actor, alias)


def warnings() -> list[str]:
    keyless = [
        f"{provider.api_key_env} is not set, so {provider} has no key unless the server is started with it."
        for provider in Provider.objects.exclude(api_key_env="")
        if not provider.endpoint().api_key
    ]
    enabled = Model.objects.filter(enabled_at__isnull=False).select_related("provider")
    return keyless + [
        f"{model} is enabled, but gets no calls until it has a price."
        for model in enabled
        if not model.priced
    ]


def export() -> str:
    """All but the secrets. Models come in the order of enabling, which settles who owns a shared key."""
    models = Model.objects.select_related("provider").order_by("enabled_at", "provider__name", "key")
    document = {
        "providers": [entry_of(provider, ProviderEntry) for provider in Provider.objects.all()],
        "models": [model_entry(model) for model in sorted(models, key=lambda model: not model.enabled)],
        "aliases": [{"name": alias.name, "model": alias.target} for alias in Alias.objects.all()],
        "routing": RoutingSettings.load().options.model_dump(exclude_none=True),
    }
    return tomli_w.dumps({table: content for table, content in document.items() if content})


def model_entry(model: Model) -> dict[str, Any]:
    entry = entry_of(model, ModelEntry) | {"provider": model.provider.name}
    if tiers := [entry_of(tier, LongContextEntry) for tier in model.long_context_prices]:
        return entry | {"long_context": tiers}
    return {name: value for name, value in entry.items() if name != "long_context"}


def entry_of(row: object, schema: type[Strict]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in schema.model_fields}
    return {
        name: plain(value) if isinstance(value, Decimal) else value
        for name, value in values.items()
        if value not in (None, "")
    }
