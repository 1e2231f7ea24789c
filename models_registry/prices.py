"""What a call costs. Routing and billing both price through here."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from models_registry.money import Pico

# Together these keep the cost of any one call inside a 64-bit column.
MAX_USD_PER_MTOK = 10_000
MAX_TOKENS = 100_000_000

Count = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]


class Usage(Struct, frozen=True):
    """Token counts. `input` includes the cached and cache-write ones, and `output` the reasoning ones."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0
    cache_write_1h: int = 0  # of `cache_write`


class Rate(Struct, frozen=True, array_like=True):
    """Picodollars per token, for a call whose input is longer than `above_tokens`."""

    above_tokens: int
    input: Pico
    output: Pico
    cached: Pico
    cache_write: Pico

    @classmethod
    def per_million(
        cls,
        usd_in: Decimal,
        usd_out: Decimal,
        usd_cached: Decimal | None = None,
        usd_cache_write: Decimal | None = None,
        above_tokens: int = 0,
    ) -> Rate:
        """Cached tokens with no price of their own cost as much as any other input."""
        prices = (usd_in if usd is None else usd for usd in (usd_in, usd_out, usd_cached, usd_cache_write))
        return cls(above_tokens, *(int(usd.scaleb(6)) for usd in prices))

    def less(self, percent: Decimal) -> Rate:
        prices = self.input, self.output, self.cached, self.cache_write
        return Rate(self.above_tokens, *(round(price * (100 - percent) / 100) for price in prices))


class Prices(Struct, frozen=True, omit_defaults=True):
    base: Rate
    long_context: tuple[Rate, ...] = ()  # in rising order; the rate reached covers the whole call

    def rate_for(self, tokens_in: int) -> Rate:
        for rate in reversed(self.long_context):
            if tokens_in > rate.above_tokens:
                return rate
        return self.base

    def cost(self, tokens_in: int, tokens_out: int, cached: int = 0, cache_write: int = 0) -> Pico:
        rate = self.rate_for(tokens_in) if self.long_context else self.base
        cost = tokens_in * rate.input + tokens_out * rate.output
        if cached or cache_write:
            cost += cached * (rate.cached - rate.input) + cache_write * (rate.cache_write - rate.input)
        return cost

    def charge(self, usage: Usage) -> Pico:
        cost = self.cost(usage.input, usage.output, usage.cached, usage.cache_write)
        if usage.cache_write_1h:  # Anthropic charges twice the input price for these
            rate = self.rate_for(usage.input)
            cost += min(usage.cache_write_1h, usage.cache_write) * max(2 * rate.input - rate.cache_write, 0)
        return cost
