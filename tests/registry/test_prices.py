from decimal import Decimal

import pytest

from models_registry import priors
from models_registry.money import dollars, to_usd
from models_registry.prices import Prices, Rate, Usage
from tests.support.scoring import prices


def test_cached_tokens_are_priced_apart():
    cost = prices(1.25, 10, 0.625).charge(Usage(input=262_960, cached=257_955, output=1_744))
    assert to_usd(cost) == Decimal("0.184918125")


def test_cache_writes_are_priced_apart():
    cost = prices(3, 15, None, 3.75).charge(Usage(input=12_307, cache_write=12_304, output=550))
    assert to_usd(cost) == Decimal("0.054399")


def test_cached_tokens_without_a_price_cost_as_input_and_a_price_of_zero_is_free():
    usage = Usage(input=10, cached=10)
    assert (prices(1, 1).charge(usage), prices(1, 1, 0).charge(usage)) == (10**7, 0)


@pytest.mark.parametrize(("tokens", "cost"), [(100, 110), (101, 222), (201, 633)])
def test_the_long_context_rate_covers_the_whole_call(tokens, cost):
    tiered = Prices(Rate(0, 1, 1, 1, 1), (Rate(100, 2, 2, 2, 2), Rate(200, 3, 3, 3, 3)))
    assert tiered.cost(tokens, 10) == cost


@pytest.mark.parametrize(
    ("pico", "text"),
    [(0, "$0.00"), (1_250_000_000, "$0.00125"), (-1234, "−$0.00000000123"), (1234567 * 10**9, "$1,234.57")],
)
def test_tiny_amounts_keep_their_digits(pico, text):
    assert dollars(pico) == text


@pytest.mark.parametrize(
    ("usd", "tier"), [("10", 5), ("9.99", 4), ("3", 4), ("0.5", 3), ("0.1", 2), ("0.09", 1)]
)
def test_quality_follows_the_price_band(usd, tier):
    assert priors.quality_tier(Decimal(usd)) == tier


@pytest.mark.parametrize(
    ("key", "tier"),
    [("gemini-2.5-pro", 2), ("minimax-m2", 3), ("gpt-5-Nano", 5), ("o4-mini", 4), ("claude-3-haiku@1", 4)],
)
def test_latency_follows_whole_words_of_the_name(key, tier):
    assert priors.latency_tier(key) == tier
