import re
import time

import pytest

from console.accounts.models import ApiKey, Change
from console.actions import accounts, providers
from models_registry.models import Model, Provider
from routing import snapshot
from routing.ledger.load import load
from routing.ledger.record import Record, new_id
from routing.ledger.spool import encode
from routing.scoring import decide
from routing.scoring.request import Request
from tests.support.actions import apply
from tests.support.forms import opened, submit
from tests.support.rows import days_ago, model, provider

HTMX = {"HX-Request": "true"}


@pytest.fixture(autouse=True)
def registry(db, upstream):
    apply(
        providers=[provider(base_url=upstream.url), provider("other")],
        models=[
            model("small", 1, 2, enabled=False),
            model("big", 10, 20, enabled=False),
            model("big", 5, 9, "other", enabled=False),
            {"provider": "local", "key": "unpriced"},
        ],
    )


def row(key):
    return Model.objects.get(provider__name="local", key=key)


def enabled():
    return sorted(str(each) for each in Model.objects.all() if each.enabled)


def listed(client, query):
    return re.findall('aria-label="Enable (.*?)"', client.get(f"/models/?{query}").text)


def test_filter_search_and_sort_live_in_the_url(admin):
    assert listed(admin, "q=BIG+oth") == ["other/big"]
    assert listed(admin, "provider=local&sort=-out") == ["local/big", "local/small", "local/unpriced"]
    assert listed(admin, "q=local/big") == ["local/big"]
    assert listed(admin, "show=unpriced") == ["local/unpriced"]
    assert len(listed(admin, "sort=secret&page=x&show=odd")) == 4


def test_a_switch_answers_with_its_row_and_is_logged(admin):
    response = admin.post("/models/", {"enable": row("small").pk}, headers=HTMX)
    assert response.text.count("<tr") == 1 and 'aria-checked="true"' in response.text
    assert (str(Change.objects.first()), enabled()) == ("enabled model local/small", ["local/small"])


def test_enable_all_covers_the_rows_in_view_and_leaves_unpriced_ones_off(admin):
    response = admin.post("/models/?provider=local", {"bulk": "enable-all"}, follow=True)
    assert "want of a price: 1" in response.text
    assert enabled() == ["local/big", "local/small"]
    admin.post("/models/", {"bulk": "disable-selected", "selected": [row("big").pk, "x"]})
    assert enabled() == ["local/small"]


def test_the_list_takes_the_same_few_queries_however_long(admin, django_assert_max_num_queries):
    local = Provider.objects.get(name="local")
    Model.objects.bulk_create(Model(provider=local, key=f"m{number}") for number in range(300))
    with django_assert_max_num_queries(13):
        assert len(listed(admin, "")) == 50


def test_a_model_is_added_by_hand_with_its_priors(admin):
    fields = {
        "provider": row("big").provider_id,
        "key": "tiny-nano",
        "usd_per_mtok_in": "0",
        "usd_per_mtok_out": "3",
    }
    assert submit(admin, "/models/new/", **fields).status_code == 302
    assert (row("tiny-nano").priced, row("tiny-nano").quality_tier, row("tiny-nano").latency_tier) == (
        True,
        4,
        5,
    )
    assert "already has a model" in submit(admin, "/models/new/", **fields).text


def test_the_edit_form_overrides_only_what_was_changed(admin, upstream):
    upstream.listing = ["gemini-2.5-pro"]
    providers.discover("test", Provider.objects.get(name="local"))
    url = f"/models/{row('gemini-2.5-pro').pk}/"
    assert submit(admin, url).status_code == 302
    assert row("gemini-2.5-pro").overrides == []
    submit(admin, url, usd_per_mtok_cached="", latency_tier="5")
    providers.discover("test", Provider.objects.get(name="local"))
    edited = row("gemini-2.5-pro")
    assert (edited.overrides, edited.usd_per_mtok_cached) == (["latency_tier", "usd_per_mtok_cached"], None)
    submit(admin, url, latency_tier="")
    assert row("gemini-2.5-pro").latency_tier == 2


def test_long_context_prices_are_added_and_cleared(admin):
    url = f"/models/{row('small').pk}/"
    tier = {"long-0-above_tokens": "100", "long-0-usd_per_mtok_in": "3", "long-0-usd_per_mtok_out": "4"}
    assert "Needed" in submit(admin, url, **tier | {"long-0-usd_per_mtok_out": ""}).text
    submit(admin, url, **tier)
    assert row("small").prices().cost(101, 1) == 307 * 10**6
    submit(admin, url, **dict.fromkeys(tier, ""))
    assert row("small").long_context == []


def test_the_second_of_two_admins_is_told(admin):
    url = f"/models/{row('small').pk}/"
    stale = opened(admin, url)
    submit(admin, url, usd_per_mtok_in="7")
    assert "Someone else" in admin.post(url, stale | {"context": "9"}).text
    assert row("small").usd_per_mtok_in == 7


def test_an_alias_is_added_and_cannot_be_called_auto(admin):
    apply(models=[model("small")])
    submit(admin, "/aliases/new/", name="fast", target="local/small")
    assert snapshot.build().names["fast"] == "local/small"
    assert "own name" in submit(admin, "/aliases/new/", name="auto").text


def test_a_retirement_warns_lists_dependents_and_hands_the_names_over(admin):
    apply(
        models=[
            model("big", retires_on=days_ago(-10), successor="small"),
            model("small", retires_on=days_ago(-99)),
        ],
        aliases=[{"name": "best", "model": "big"}],
        routing={"reference_model": "local/big", "classes": {"legal": {"pin": "best"}}},
    )
    for name, task_class in (("by-name", ""), ("by-class", "legal"), ("bystander", "")):
        accounts.create_key("test", ApiKey(name=name, task_class=task_class))
    now, request = time.time(), Request("big", key="by-name")
    record = Record(new_id(now), now, 0, request, decide(snapshot.build(), request, now))
    load([(record, encode(record))])

    assert re.findall("<strong>(.*?)</strong> retires", admin.get("/models/").text) == ["local/big"]
    url = f"/models/{row('big').pk}/retirement/"
    page = admin.get(url).text
    assert all(each in page for each in ("reference_model", "classes.legal.pin", "by-name", "by-class"))
    assert "bystander" not in page
    submit(admin, url)
    after = snapshot.build()
    assert {after.names["big"], after.names["local/big"], after.names["best"]} == {"local/small"}
    assert after.settings.reference_model == after.settings.classes["legal"].pin == "local/small"


@pytest.mark.parametrize(
    ("successor", "routing"), [({"retires_on": days_ago(1)}, {}), ({}, {"allow_models": ["local/big"]})]
)
def test_names_are_not_handed_to_a_model_that_would_refuse_them(admin, successor, routing):
    apply(models=[model("big", retires_on=days_ago(-10)), model("small", **successor)], routing=routing)
    assert (
        "would be refused"
        in submit(admin, f"/models/{row('big').pk}/retirement/", successor="local/small").text
    )
    assert snapshot.build().names["big"] == "local/big"


def test_disabling_a_pinned_model_is_pointed_out_everywhere(admin):
    apply(models=[model("big"), model("small")], routing={"mode": "on", "classes": {"legal": {"pin": "big"}}})
    assert "classes.legal.pin" in admin.post("/models/", {"disable": row("big").pk}, headers=HTMX).text
    assert "classes.legal.pin" in admin.get("/routing/").text
    sentence = decide(snapshot.build(), Request(task_class="legal"), time.time()).sentence
    assert sentence.startswith("The class is pinned to big, which is not enabled.")
