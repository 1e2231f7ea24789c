"""The configuration file. The database is the truth: applying a file changes only what the file names."""

import os
import tomllib
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import msgspec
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
from models_registry.facts import CAPABILITIES, Facts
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


class ModelFields(Strict):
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

    def columns(self) -> dict[str, Any]:
        """The values that were given, as a model's row holds them."""
        values = self.model_dump(exclude_unset=True, include=set(Model.EDITABLE))
        if "long_context" in values:
            values["long_context"] = Model.long_context_json(values["long_context"])
        if "capabilities" in values and set(self.capabilities) <= set(CAPABILITIES):
            values["capabilities"] = [name for name in CAPABILITIES if name in self.capabilities]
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
        providers = Provider.objects.prefetch_related("models").in_bulk(field_name="name")
        rows = {(name, row.key): row for name, each in providers.items() for row in each.models.all()}
        for index, model in enumerate(file.models):
            with problems.at(f"{problems.place('models', index)} ({model.key})"):
                if model.provider not in providers:
                    raise ValidationError({"provider": f"No provider is named “{model.provider}”."})
                row = rows.get((model.provider, model.key))
                apply_model(actor, row or Model(provider=providers[model.provider], key=model.key), model)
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
        if secret or (provider.api_key_env and not entry.api_key_env):
            provider.set_api_key(secret)
    for name in entry.model_fields_set:
        setattr(provider, name, getattr(entry, name))
    save_provider(actor, provider)


def apply_model(actor: str, model: Model, entry: ModelEntry) -> None:
    before = model.state()
    values, following = entry.columns(), entry.following.columns()
    follows = {name for name, value in values.items() if name in following and following[name] == value}
    # Until discovery has run here, it is the file that knows what was discovered.
    unseen = {
        name: values[name] for name in follows & {*Facts.__struct_fields__} if name not in model.discovered
    }
    model.discovered |= msgspec.json.decode(msgspec.json.encode(unseen))
    if "usd_per_mtok_in" in unseen and model.listed is None:
        model.listed = True
    for name in values.keys() - follows:
        setattr(model, name, values[name])
    model.overrides = sorted({*model.overrides, *values} - follows)
    if "enabled" in entry.model_fields_set:
        model.switch(entry.enabled)
    if model.pk is None or model.state() != before:
        save_model(actor, model, ())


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
    models = Model.objects.select_related("provider").order_by("enabled_at", "pk")
    document = {
        "providers": [entry_of(provider, ProviderEntry) for provider in Provider.objects.all()],
        "models": [model_entry(model) for model in sorted(models, key=lambda model: not model.enabled)],
        "aliases": [{"name": alias.name, "model": alias.target} for alias in Alias.objects.all()],
        "routing": RoutingSettings.load().options.model_dump(exclude_none=True),
    }
    keyed = Provider.objects.filter(api_key_env="").exclude(sealed_api_key="")
    notes = [
        f"# The API key of {provider} is left out. Give it an api_key_env to set it from a file.\n"
        for provider in keyed
    ]
    return "".join(notes) + tomli_w.dumps({table: content for table, content in document.items() if content})


def model_entry(model: Model) -> dict[str, Any]:
    values = entry_of(model, ModelFields)
    values["long_context"] = [entry_of(tier, LongContextEntry) for tier in model.long_context_prices]
    if not model.long_context and "long_context" not in model.overrides:
        del values["long_context"]
    cleared = {name: "" for name in model.overrides if name not in values}
    following = {name: value for name, value in values.items() if name not in model.overrides}
    names = {"provider": model.provider.name, "key": model.key, "enabled": model.enabled}
    return names | values | cleared | ({"following": following} if following else {})


def entry_of(row: object, schema: type[Strict]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in schema.model_fields}
    return {
        name: plain(value) if isinstance(value, Decimal) else value
        for name, value in values.items()
        if value not in (None, "")
    }
