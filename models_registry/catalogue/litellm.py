"""Reads LiteLLM's `model_prices_and_context_window.json` into the facts that Pointsman needs."""

import json
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

from models_registry.catalogue.traits import traits_of
from models_registry.facts import Facts, LongContext
from models_registry.files.dates import day_in
from models_registry.files.quoting import printable, shown
from models_registry.files.syntax import json_in
from models_registry.files.text import Unreadable, text_of
from models_registry.money import plain
from models_registry.prices import MAX_TOKENS, MAX_USD_PER_MTOK
from models_registry.words import some

# By price list, then model key. None marks a model that is known not to chat.
PriceLists = dict[str, dict[str, Facts | None]]
Entry = dict[str, Any]

COSTS = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)
FLAGS = {"tools": "function_calling", "json_mode": "response_schema", "vision": "vision"}
CHAT = ("/v1/chat/completions", "/v1/responses")
PRICE_LIST_NAME = re.compile(r"[a-z0-9_./-]*[a-z0-9]")
MOST_FAULT_CHARACTERS = 300
NOT_MODELS = {"sample_spec", "fallback_generalizations"}
THRESHOLD = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
# Elsewhere a price of zero stands for one that nobody filled in.
FREE_PRICE_LISTS = ("ollama", "lemonade")


class CatalogueError(Exception):
    pass


def parse(raw: bytes, today: date) -> tuple[PriceLists, list[str]]:
    """The price lists, and the entries that were too malformed to use, each with its fault."""
    try:
        document = json_in(text_of(raw, []), json.JSONDecoder(parse_float=Decimal))
    except Unreadable as error:
        raise CatalogueError(error.with_place().rstrip(".")) from None
    if not isinstance(document, dict):
        raise CatalogueError("it is not a JSON object of models")
    lists: PriceLists = {}
    skipped = []
    # A provider's prefixed name comes after its bare twin, and so wins.
    for name in sorted(document.keys() - NOT_MODELS, key=lambda name: (len(name), name)):
        entry = document[name]
        try:
            if not (isinstance(entry, dict) and name.isprintable()):
                raise ValueError("it is not a model's name and a JSON object")
            if "alias_of" not in entry:
                price_list = price_list_of(entry)
                facts = facts_from(name, entry, price_list, today)
                lists.setdefault(price_list, {})[name.removeprefix(f"{price_list}/")] = facts
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            fault = f"no {error}" if isinstance(error, KeyError) else error
            skipped.append(printable(f"{name} ({fault})", MOST_FAULT_CHARACTERS))
    if not any(facts for models in lists.values() for facts in models.values()):
        raise CatalogueError(
            "it holds no usable chat models" + (f"; malformed: {some(skipped)}" if skipped else "")
        )
    return lists, skipped


def price_list_of(entry: Entry) -> str:
    given = entry["litellm_provider"]
    if isinstance(given, str) and PRICE_LIST_NAME.fullmatch(name := given.strip().lower()):
        return name
    raise ValueError(f"{shown(given)} is not a name for litellm_provider")


def facts_from(name: str, entry: Entry, price_list: str, today: date) -> Facts | None:
    endpoints = entry.get("supported_endpoints") or ["/v1/chat/completions"]
    if entry.get("mode", "chat").strip().lower() not in ("chat", "responses") or not {*CHAT} & {*endpoints}:
        return None
    changes = entry.get("scheduled_pricing", ())
    for change in sorted(changes, key=lambda each: (day_in(each["effective_at"]), each["effective_at"])):
        if day_in(change["effective_at"]) <= today:
            entry = entry | change

    base, higher = rates(entry)
    if None in base[:2] or (not any(base[:2]) and price_list not in FREE_PRICE_LISTS):
        base, higher = [None] * len(COSTS), []
    capabilities = [each for each, flag in FLAGS.items() if is_set(entry.get(f"supports_{flag}"))]
    retires_on = entry.get("deprecation_date")
    return Facts(
        base[0],
        base[1],
        base[2],
        base[3],
        long_context=tuple(
            LongContext(above, usd_in, usd_out, cached, cache_write)
            for above, (usd_in, usd_out, cached, cache_write) in sorted(higher)
            if usd_in is not None and usd_out is not None
        ),
        context=tokens(entry.get("max_input_tokens")),
        max_output=tokens(entry.get("max_output_tokens")),
        capabilities=("streaming", *capabilities),
        retires_on=day_in(retires_on) if retires_on else None,
        successor=printable(entry.get("successor_model", "").removeprefix(f"{price_list}/")[:200], 200),
        traits=traits_of(name, entry, price_list),
    )


def rates(entry: Entry) -> tuple[list[Decimal | None], list[tuple[int, list[Decimal | None]]]]:
    """The base prices, and the higher ones with the input length above which each applies."""
    if COSTS[0] not in entry and (ranges := entry.get("tiered_pricing")):
        first, *rest = sorted(ranges, key=lambda tier: tier["range"][0])
        return prices(first), [(int(tier["range"][0]), prices(tier)) for tier in rest]
    thresholds = filter(None, map(THRESHOLD.fullmatch, entry))
    return prices(entry), [(int(found[2]) * 1000, prices(entry, found[1])) for found in thresholds]


def prices(entry: Entry, suffix: str = "") -> list[Decimal | None]:
    return [per_million(entry.get(cost + suffix, entry.get(cost))) for cost in COSTS]


def per_million(usd_per_token: Any) -> Decimal | None:
    if usd_per_token is None:
        return None
    with suppress(ArithmeticError, TypeError, ValueError):
        usd = plain(round(Decimal(usd_per_token).scaleb(6), 6))
        if 0 <= usd <= MAX_USD_PER_MTOK:
            return usd
    raise ValueError(f"{usd_per_token} is not a price per token")


def is_set(flag: Any) -> bool:
    return bool(msgspec.convert(flag, bool | None, strict=False))


def tokens(count: Any) -> int | None:
    with suppress(ArithmeticError, TypeError, ValueError):
        if not count or Decimal(count).is_finite():
            return int(count) if count and 0 < Decimal(count) <= MAX_TOKENS else None
    raise ValueError(f"{count} is not a number of tokens")
