"""OpenAI, and the servers that speak its protocols."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from models_registry.adapters.answer import loads
from models_registry.adapters.base import Document, Endpoint, Fetch, HttpRequest, Listed, Prompt, Wire
from models_registry.adapters.wires.chat import ChatWire
from models_registry.adapters.wires.responses import ResponsesWire
from models_registry.facts import PRICE_FIELDS
from models_registry.money import plain
from models_registry.prices import MAX_USD_PER_MTOK

PLAIN_CHAT, RESPONSES = ChatWire(), ResponsesWire()
OLLAMA_WINDOW = 4096


@dataclass(frozen=True)
class OpenAILike:
    chat: ChatWire = PLAIN_CHAT
    has_responses: bool = False
    key_header: str | None = None
    facts_in: Callable[[Document], Document] = lambda entry: {}

    def wire(self, prompt: Prompt) -> Wire:
        if "responses_only" in prompt.traits or (self.has_responses and prompt.protocol == "responses"):
            return RESPONSES
        body = prompt.body
        reasons_with_tools = (
            body.get("tools") and body.get("reasoning_effort") != "none" and "chat" not in prompt.relies_on
        )
        return RESPONSES if reasons_with_tools and "responses_for_tools" in prompt.traits else self.chat

    def request_to(
        self, endpoint: Endpoint, path: str, body: bytes | None, prompt: Prompt | None = None
    ) -> HttpRequest:
        headers = {"Content-Type": "application/json"}
        if (
            endpoint.api_key and self.key_header and endpoint.api_key.count(".") != 2
        ):  # a token has three parts
            headers[self.key_header] = endpoint.api_key
        elif endpoint.api_key:
            headers["Authorization"] = f"Bearer {endpoint.api_key}"
        return HttpRequest(endpoint.base_url + path, headers, body)

    async def list_models(self, endpoint: Endpoint, fetch: Fetch) -> list[Listed]:
        listing = loads(await fetch(self.request_to(endpoint, "/models", None)))
        return [
            self._listed(entry) for entry in (listing if isinstance(listing, list) else listing["data"] or ())
        ]

    def _listed(self, entry: Document) -> Listed:
        """Servers differ in all but the ID, and a field in another form must not cost the whole list."""
        meta = entry.get("meta")
        windows = (
            entry.get("context_length"),
            entry.get("max_model_len"),
            isinstance(meta, dict) and meta.get("n_ctx"),
        )
        context = next((window for window in windows if type(window) is int), None)
        facts: Document = {}
        with suppress(ArithmeticError, AttributeError, LookupError, TypeError):
            facts = self.facts_in(entry)
        return Listed(entry["id"].removeprefix("models/"), context, day_of(entry.get("shutdown_date")), facts)

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        # Some servers list their models for any key, and check it only on a call. This one has no messages.
        return self.request_to(endpoint, "/chat/completions", b"{}")


def day_of(moment: Any) -> date | None:
    try:
        return date.fromisoformat(moment[:10])
    except TypeError, ValueError, KeyError:
        return None


def openrouter_facts(entry: Document) -> Document:
    """It lists its own prices, by the token. One below zero stands for a router's, which varies."""
    takes, pricing = entry.get("supported_parameters") or (), entry["pricing"]
    can = {"tools": "tools" in takes, "json_mode": "structured_outputs" in takes}
    can["vision"] = "image" in (entry.get("architecture") or {}).get("input_modalities", ())
    facts: Document = {"capabilities": ["streaming", *(name for name in can if can[name])]}
    if type(most := (entry.get("top_provider") or {}).get("max_completion_tokens")) is int and most > 0:
        facts["max_output"] = most
    names = ("prompt", "completion", "input_cache_read", "input_cache_write")
    prices = [
        plain(round(Decimal(pricing[name]).scaleb(6), 6)) if name in pricing else None for name in names
    ]
    if None not in prices[:2] and all(0 <= (price or 0) <= MAX_USD_PER_MTOK for price in prices):
        facts |= dict(zip(PRICE_FIELDS, prices, strict=True))
    return facts


def ollama_facts(entry: Document) -> Document:
    """It cuts a prompt short without a word, and does not say how long a window it was started with."""
    if entry["id"].endswith("cloud"):
        return {}
    return {"context": OLLAMA_WINDOW, "usd_per_mtok_in": Decimal(0), "usd_per_mtok_out": Decimal(0)}
