import gzip
import json
from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from console.accounts.models import Change
from console.actions import models, providers
from models_registry.catalogue import store
from models_registry.models import Model, Provider
from tests.support.actions import apply
from tests.support.provider import CUT, Reply, answer, error
from tests.support.rows import model, provider

ENTRY = {
    "litellm_provider": "openai",
    "mode": "chat",
    "input_cost_per_token": 5e-8,
    "output_cost_per_token": 1e-7,
    "cache_read_input_token_cost": 1e-8,
    "max_input_tokens": 8000,
    "supports_vision": True,
}
GOOD = json.dumps({"alpha": ENTRY}).encode()


@pytest.fixture(autouse=True)
def connected(db, upstream):
    apply(providers=[provider(base_url=upstream.url, kind="openai")])
    load(alpha=ENTRY)
    upstream.listing = ["alpha"]


def load(**entries):
    return providers.refresh_catalogue("test", "prices.json", json.dumps(entries).encode())


def discover():
    return providers.discover("test", Provider.objects.get())


def alpha():
    return Model.objects.get(key="alpha")


def test_new_rows_arrive_disabled_with_their_facts_and_priors():
    assert str(discover()) == "Added 1 (disabled: enable them to route) · updated 0"
    row = alpha()
    assert (row.enabled, row.context, row.capabilities) == (False, 8000, ["streaming", "vision"])
    assert (row.usd_per_mtok_out, row.quality_tier) == (Decimal("0.1"), 2)


def test_discovering_again_changes_nothing():
    discover()
    logged = Change.objects.count()
    assert (str(discover()), Change.objects.count()) == ("Added 0 · updated 0", logged)


def test_an_unknown_model_needs_a_price_and_other_kinds_of_model_are_skipped(upstream):
    upstream.listing = [
        {"id": "home-made", "meta": {"n_ctx": 4096}},
        "text-embedding-3-small",
        "auto",
        "a\nb",
    ]
    summary = discover()
    assert (summary.added, summary.need_price, len(summary.skipped)) == (["home-made"], ["home-made"], 3)
    assert Model.objects.get().context == 4096


def test_the_providers_own_window_and_date_come_before_the_catalogues(upstream):
    upstream.listing = [{"id": "alpha", "max_model_len": 2048, "shutdown_date": "2031-02-03"}]
    discover()
    assert (alpha().context, alpha().retires_on) == (2048, date(2031, 2, 3))


def test_only_the_edited_field_is_an_override():
    discover()
    apply(models=[{"provider": "local", "key": "alpha", "usd_per_mtok_in": 7, "usd_per_mtok_cached": ""}])
    load(alpha=ENTRY | {"input_cost_per_token": 1e-6, "output_cost_per_token": 4e-6})
    assert list(discover().updated) == ["alpha"]
    row = alpha()
    assert (row.usd_per_mtok_in, row.usd_per_mtok_cached, row.usd_per_mtok_out, row.quality_tier) == (
        7,
        None,
        4,
        4,
    )
    assert Change.objects.first().after["alpha: usd_per_mtok_out"] == "4"
    models.reset_model("test", row)
    assert (alpha().usd_per_mtok_in, alpha().overrides) == (1, [])


def test_an_edited_tier_is_never_rewritten():
    discover()
    apply(models=[{"provider": "local", "key": "alpha", "quality_tier": 1}])
    load(alpha=ENTRY | {"output_cost_per_token": 1e-4})
    discover()
    assert alpha().quality_tier == 1


def test_a_row_no_longer_listed_is_disabled_but_one_added_by_hand_is_not(upstream):
    discover()
    apply(models=[{"provider": "local", "key": "alpha", "enabled": True}, model("by-hand")])
    upstream.listing = ["beta"]
    assert discover().disabled == ["alpha"]
    assert [row.key for row in Model.objects.all() if row.enabled] == ["by-hand"]


@pytest.mark.parametrize("listing", [[], error(500), Reply([b'{"data": [{"id"', CUT]), answer({"data": 5})])
def test_a_bad_listing_disables_nothing(upstream, listing):
    discover()
    models.switch_models("test", Model.objects.all(), on=True)
    upstream.listing = listing
    with pytest.raises(ValidationError, match="Nothing was changed"):
        discover()
    assert alpha().enabled


@pytest.mark.parametrize(
    "reply",
    [
        error(404),
        Reply([CUT]),
        Reply([b""]),
        answer({}),
        answer([1]),
        Reply([GOOD[:-9]]),
        answer({"a": {"b": 1}}),
    ],
)
def test_a_bad_catalogue_leaves_the_last_good_one(upstream, reply):
    before = store.current()
    upstream.pages["/prices.json"] = reply
    with pytest.raises(ValidationError, match="The last good one stays"):
        providers.refresh_catalogue("test", f"{upstream.origin}/prices.json")
    assert store.current() == before


def test_a_catalogue_loads_from_a_url_and_loses_nothing_that_it_leaves_out(upstream):
    upstream.pages["/p.json.gz"] = Reply([gzip.compress(json.dumps({"beta": ENTRY}).encode())])
    providers.refresh_catalogue("test", f"{upstream.origin}/p.json.gz")
    assert {"alpha", "beta", "gpt-4o"} <= store.current().price_lists["openai"].keys()


@pytest.mark.parametrize("price", ["lots", -1, {"a": 1}, 5, float("nan")])
def test_a_malformed_entry_is_named_and_keeps_its_old_facts(price):
    said = load(alpha=ENTRY | {"input_cost_per_token": price}, beta=ENTRY)
    assert f"malformed: alpha ({price} is not a price" in said
    discover()
    assert alpha().usd_per_mtok_in == Decimal("0.05")


@pytest.mark.parametrize(
    "prices", [{"input_cost_per_token": None}, {"input_cost_per_token": 0, "output_cost_per_token": 0}]
)
def test_an_unknown_price_is_never_free(prices):
    load(alpha=ENTRY | prices)
    assert discover().need_price == ["alpha"]


def test_long_context_prices_are_read_in_both_of_the_catalogues_forms(upstream):
    low, high = ({"input_cost_per_token": usd, "output_cost_per_token": usd} for usd in (1e-6, 5e-6))
    load(
        alpha=ENTRY | low | {f"{name}_above_100k_tokens": usd for name, usd in high.items()},
        beta={
            "litellm_provider": "openai",
            "tiered_pricing": [low | {"range": [0, 1e5]}, high | {"range": [1e5, 1e6]}],
        },
    )
    upstream.listing = ["alpha", "beta"]
    discover()
    costs = [
        [row.prices().cost(tokens, 0) / 1e12 for tokens in (100_000, 200_000)] for row in Model.objects.all()
    ]
    assert costs == [[0.1, 1.0], [0.1, 1.0]]


def test_a_compatible_server_gets_makers_prices_but_no_hosts_prices_for_open_models(upstream):
    load(**{"groq/open-model": ENTRY | {"litellm_provider": "groq"}})
    apply(providers=[{"name": "local", "kind": "openai_compatible"}])
    upstream.listing = ["models/gemini-2.5-pro", "open-model"]
    assert discover().need_price == ["open-model"]
    assert Model.objects.get(key="gemini-2.5-pro").latency_tier == 2
    apply(providers=[{"name": "local", "price_list": "groq"}])
    assert discover().need_price == []


def test_a_fragment_of_an_entry_changes_only_what_it_states():
    load(alpha={"litellm_provider": "OpenAI", "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6})
    assert Change.objects.first().before["openai/alpha"]["usd_per_mtok_in"] == "0.05"
    discover()
    assert (alpha().usd_per_mtok_in, alpha().context, alpha().capabilities) == (
        1,
        8000,
        ["streaming", "vision"],
    )


def test_a_price_that_the_price_list_does_not_have_is_pointed_out():
    discover()
    apply(providers=[{"name": "local", "price_list": "groq"}])
    assert "1 kept a price" in str(discover())


def test_an_odd_field_does_not_cost_the_listing(upstream):
    upstream.listing = [{"id": "alpha", "shutdown_date": 1800000000, "meta": "x", "context_length": [1]}]
    assert discover().added == ["alpha"]
