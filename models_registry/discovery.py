"""Joins a provider's live list of models with the catalogue."""

import asyncio
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import msgspec

from models_registry.adapters import KINDS
from models_registry.adapters.base import Endpoint, Listed
from models_registry.adapters.upstream import Upstream
from models_registry.catalogue.store import Catalogue
from models_registry.facts import PRICE_FIELDS, Facts
from models_registry.models import Model, Provider
from models_registry.prices import MAX_TOKENS
from models_registry.words import some

PRICE_LIST_BY_HOST = {
    "api.openai.com": "openai",
    "api.cerebras.ai": "cerebras",
    "api.deepinfra.com": "deepinfra",
    "api.deepseek.com": "deepseek",
    "api.fireworks.ai": "fireworks_ai",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.together.xyz": "together_ai",
    "api.x.ai": "xai",
    "generativelanguage.googleapis.com": "gemini",
    "openrouter.ai": "openrouter",
}
# A server that lists one of these makers' closed models can only be passing calls on to them.
MAKERS = ("openai", "anthropic", "gemini", "xai")

State = dict[str, Any]


@dataclass
class Summary:
    added: list[str] = field(default_factory=list)
    updated: dict[str, tuple[State, State]] = field(default_factory=dict)  # before and after
    disabled: list[str] = field(default_factory=list)
    need_price: list[str] = field(default_factory=list)
    price_unconfirmed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"Added {len(self.added)}" + (" (disabled: enable them to route)" if self.added else "")]
        parts.append(f"updated {len(self.updated)}")
        if self.disabled:
            parts.append(f"disabled {len(self.disabled)} no longer listed ({some(self.disabled)})")
        if self.need_price:
            parts.append(f"{len(self.need_price)} without a price ({some(self.need_price)})")
        if kept := self.price_unconfirmed:
            parts.append(
                f"{len(kept)} kept a price that this provider's price list does not have ({some(kept)})"
            )
        if self.skipped:
            parts.append(f"skipped {len(self.skipped)} that cannot serve chat")
        return " · ".join(parts)


def list_models(endpoint: Endpoint) -> list[Listed]:
    """Raises `ProviderError`."""

    async def ask() -> list[Listed]:
        async with Upstream() as upstream:
            return await upstream.list_models(endpoint)

    return asyncio.run(ask())


def sync(provider: Provider, listing: list[Listed], catalogue: Catalogue) -> Summary:
    known = price_list_for(provider, catalogue)
    unseen = {row.key: row for row in provider.models.all()}
    summary = Summary()
    new_rows: list[Model] = []
    for listed in {entry.key: entry for entry in listing}.values():
        row = unseen.pop(listed.key, None)
        if row is None and not (usable(listed.key) and known.get(listed.key, True)):
            summary.skipped.append(listed.key)
            continue
        row = row or Model(provider=provider, key=listed.key)
        before, was = row.state(), (row.listed, row.discovered)
        found = facts_for(listed, known.get(listed.key))
        row.listed, row.discovered = True, row.discovered | found
        row.follow_sources()
        if row.pk is None:
            new_rows.append(row)
            summary.added.append(row.key)
        elif (row.listed, row.discovered) != was:
            row.save()
            if row.state() != before:
                summary.updated[row.key] = (before, row.state())
        if not row.priced:
            summary.need_price.append(row.key)
        elif "usd_per_mtok_in" not in (*found, *row.overrides):
            summary.price_unconfirmed.append(row.key)
    Model.objects.bulk_create(new_rows, batch_size=500)

    for row in unseen.values() if provider.kind == "azure" else ():  # a deployment, whose family is its model
        if row.listed is None and (facts := known.get(row.family)):
            before, row.discovered = row.state(), facts_for(Listed(row.key), facts)
            row.follow_sources()
            row.save()
            if row.state() != before:
                summary.updated[row.key] = (before, row.state())

    # A row that the provider never listed was added by hand, and is the admin's to switch.
    gone = [row for row in unseen.values() if row.listed is not None]
    summary.disabled = [row.key for row in gone if row.enabled]
    provider.models.filter(pk__in=[row.pk for row in gone]).update(listed=False, enabled_at=None)
    return summary


def usable(key: str) -> bool:
    return 0 < len(key) <= 200 and key.isprintable() and key != "auto"


def price_list_for(provider: Provider, catalogue: Catalogue) -> dict[str, Facts | None]:
    by_host = PRICE_LIST_BY_HOST.get(urlsplit(provider.base_url).hostname or "")
    names = [provider.price_list] if provider.price_list else KINDS[provider.kind].price_lists
    lists = [catalogue.price_lists.get(each, {}) for each in names or ([by_host] if by_host else MAKERS)]
    known = {key.removeprefix("bedrock/"): facts for models in lists for key, facts in models.items()}
    if provider.kind == "bedrock":  # some regions have prices of their own
        local = f"{provider.region}/"
        known |= {key.removeprefix(local): facts for key, facts in known.items() if key.startswith(local)}
    return known


def facts_for(listed: Listed, facts: Facts | None) -> State:
    """Only what is known, as JSON. The provider knows its own window and dates better than the catalogue."""
    found = msgspec.structs.asdict(facts) if facts else {}
    if facts and facts.usd_per_mtok_in is None:
        found = {name: value for name, value in found.items() if name not in (*PRICE_FIELDS, "long_context")}
    found |= listed.facts
    if listed.context and 0 < listed.context <= MAX_TOKENS:
        found["context"] = listed.context
    if listed.retires_on:
        found["retires_on"] = listed.retires_on
    return msgspec.json.decode(msgspec.json.encode(found), type=State)
