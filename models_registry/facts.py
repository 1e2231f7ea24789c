"""The facts about a model that discovery keeps in step and that an admin may override."""

from datetime import date
from decimal import Decimal

from msgspec import Struct

CAPABILITIES = ("streaming", "tools", "json_mode", "vision")
PRICE_FIELDS = ("usd_per_mtok_in", "usd_per_mtok_out", "usd_per_mtok_cached", "usd_per_mtok_cache_write")


class LongContext(Struct, frozen=True, omit_defaults=True):
    """The prices of a call whose input is longer than `above_tokens`."""

    above_tokens: int
    usd_per_mtok_in: Decimal
    usd_per_mtok_out: Decimal
    usd_per_mtok_cached: Decimal | None = None
    usd_per_mtok_cache_write: Decimal | None = None


class Facts(Struct, frozen=True, omit_defaults=True):
    usd_per_mtok_in: Decimal | None = None
    usd_per_mtok_out: Decimal | None = None
    usd_per_mtok_cached: Decimal | None = None
    usd_per_mtok_cache_write: Decimal | None = None
    long_context: tuple[LongContext, ...] = ()
    context: int | None = None
    max_output: int | None = None
    capabilities: tuple[str, ...] = ("streaming",)
    retires_on: date | None = None
    successor: str = ""
    traits: tuple[str, ...] = ()
