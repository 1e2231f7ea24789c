"""Service tiers and built-in tools cost more than a model's prices say."""

import pytest

from tests.support.provider import USAGE, answer, completion
from tests.support.rig import MOVED, refusal
from tests.support.rows import model, provider
from tests.support.vendors import Script, messages, responses

USER = {"role": "user", "content": "Hello"}


def booked(rig, response):
    record = rig.record(response)
    return record["cost_usd"], record["usage_estimated"], record["saving_usd"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"service_tier": "priority"}, (0.0028, True, 0)),
        ({"service_tier": "flex"}, (0.0014, True, 0)),
        ({"service_tier": "auto", "tools": [{"type": "custom"}]}, (0.0014, False, 0)),
        ({"web_search_options": {}}, (0.0114, True, 0)),
        ({"service_tier": "priority", "routing": MOVED}, (0.00028, True, 0.00126)),
    ],
)
def test_a_surcharge_is_estimated_and_is_neither_a_saving_nor_a_loss(rig, asked, expected):
    assert booked(rig, rig.call("big", **asked)) == expected


def test_a_tier_that_a_translation_drops_costs_nothing(rig, vendors):
    assert booked(rig, rig.call("messages", service_tier="priority")) == (0.000123, False, 0)


def test_each_search_is_counted_where_the_provider_says(rig, vendors, upstream):
    said, response = messages(Script(), "messages")[0], responses(Script(), "responses")[0]
    said["usage"]["server_tool_use"] = {"web_search_requests": 3}
    response["output"] += [{"type": "web_search_call"}] * 2
    upstream.routes |= {"/v1/messages": lambda *_: answer(said), ".*/responses": lambda *_: answer(response)}
    body = {"model": "messages", "max_tokens": 99, "messages": [USER]}
    asked = rig.post("/v1/messages", body | {"tools": [{"type": "web_search_20250305", "name": "web"}]})
    assert booked(rig, asked) == (0.030123, True, 0)
    asked = rig.post(
        "/v1/responses", {"model": "responses", "input": "Hi", "tools": [{"type": "web_search"}]}
    )
    assert booked(rig, asked) == (0.020123, True, 0)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"cost": 0.02}, (0.02, False, 0)),
        ({"cost": 0.001, "is_byok": True}, (0.01014, True, 0)),
        ({"cost": "much"}, (0.01014, True, 0)),
    ],
)
def test_openrouter_says_what_it_billed(rig, upstream, usage, expected):
    rig.apply(providers=[provider("or", upstream.url, kind="openrouter")], models=[model("m", provider="or")])
    upstream.scripts["m"] = answer(completion(usage=USAGE | usage, content="Found."))
    assert booked(rig, rig.call("m", plugins=[{"id": "web"}])) == expected


def test_caps_and_budgets_allow_for_it(rig, upstream):
    for tier in ("default", "priority"):
        rig.call("big", service_tier=tier, routing={"max_cost_usd": 0.06})
    usual, hurried = (call["max_tokens"] for call in upstream.calls)
    assert hurried < usual / 2
    over = rig.record(rig.call("small", web_search_options={}, routing={"max_cost_usd": 0.005}))
    assert "over its cost cap" in over["events"][-1]
    rig.apply(budgets=[{"daily_usd": 0.02}])
    assert rig.call("small", max_tokens=20).is_success
    assert refusal(rig.call("small", max_tokens=20, web_search_options={})) == (429, "budget_exceeded")
