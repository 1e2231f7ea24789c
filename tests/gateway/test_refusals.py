import json

import openai
import pytest

from console.gateway.parsing import MAX_BODY_BYTES, MAX_DEPTH, MAX_ITEMS
from tests.support.install import bearer, eventually

HELLO = [{"role": "user", "content": "Hello"}]


def post(gateway, content):
    return gateway.http.post("/v1/chat/completions", content=content, headers=bearer(gateway.caller))


def verdict(response):
    return response.status_code, response.json()["error"]["code"]


def nested(depth):
    return json.dumps({"model": "auto", "messages": HELLO})[:-1] + ', "x": ' + "[" * depth + "]" * depth + "}"


def test_a_missing_or_wrong_key_gets_401(gateway):
    assert verdict(gateway.http.get("/v1/models")) == (401, "invalid_api_key")
    with pytest.raises(openai.AuthenticationError):
        gateway.sdk("pm_wrong").chat.completions.create(model="auto", messages=HELLO)


@pytest.mark.parametrize(("role", "status"), [("operator", 403), ("analyst", 403), ("client_admin", 200)])
def test_only_callers_and_admins_may_spend(gateway, role, status):
    assert gateway.chat(gateway.live_key(role)).status_code == status


def test_a_revoked_key_stops_working(gateway):
    key = gateway.live_key("caller")
    gateway.run("key", "revoke", key[:9])
    eventually(lambda: gateway.chat(key).status_code == 401)


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"null", b'{"model": "\xff"}', b'{"x": 1e999}'])
def test_bad_json_gets_400(gateway, content):
    assert verdict(post(gateway, content)) == (400, "invalid_json")


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"model": 5}, "model"),
        ({"model": "a\nb"}, "model"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages[0].content"),
        ({"stream": "yes"}, "stream"),
        ({"max_tokens": 10**30}, "max_tokens"),
        ({"stream_options": []}, "stream_options"),
    ],
)
def test_a_malformed_request_names_the_field(gateway, upstream, fields, place):
    response = gateway.call(**fields)
    assert (verdict(response), upstream.calls) == ((400, "invalid_request"), [])
    assert place in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("hints", "advice"),
    [
        ({"routing": {"strategy": "fastest"}}, "balanced, cost, latency, intelligence"),
        ({"routing": {"taskclass": "x"}}, "task_class, agent"),
        ({"routing": {"task_class": "two words"}}, "letters, digits"),
        ({"routing": {"max_cost_usd": -1}}, "max_cost_usd"),
        ({"routing": {"input_tokens": 1}}, "input_tokens"),
        ({"routing": "cost"}, "object"),
        ({"headers": {"X-Pointsman-Quality": "best"}}, "economy, standard, premium"),
        ({"headers": {"X-Pointsman-Max-Cost-Usd": "nan"}}, "max_cost_usd"),
    ],
)
def test_a_bad_hint_says_what_would_do(gateway, hints, advice):
    response = gateway.call(**hints)
    assert verdict(response) == (400, "invalid_hint")
    assert advice in response.json()["error"]["message"]


def test_the_depth_limit_is_exact(gateway):
    assert post(gateway, nested(MAX_DEPTH - 1)).is_success
    assert verdict(post(gateway, nested(MAX_DEPTH))) == (400, "too_deep")
    assert verdict(post(gateway, nested(100_000))) == (400, "too_deep")


def test_a_body_past_the_limits_gets_413(gateway):
    assert verdict(post(gateway, b" " * (MAX_BODY_BYTES + 1))) == (413, "too_large")
    assert verdict(post(gateway, (b" " * 2**20 for _ in range(33)))) == (413, "too_large")
    assert verdict(post(gateway, b'{"x": [' + b"[]," * MAX_ITEMS + b"[]]}")) == (413, "too_large")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"model": "unheard-of"}, (404, "model_not_found")),
        ({"model": "sleeping"}, (404, "model_not_found")),
        ({"routing": {"max_cost_usd": 0.000001}}, (400, "no_candidates")),
    ],
)
def test_a_refusal_is_explained_and_recorded(gateway, upstream, fields, expected):
    response = gateway.call(**fields)
    record = gateway.record(response)
    assert (verdict(response), record["status"], upstream.calls) == (expected, "refused", [])
    assert record["sentence"] == response.json()["error"]["message"]


def test_an_unknown_route_gets_openais_shape(gateway):
    assert verdict(gateway.http.post("/v1/embeddings", headers=bearer(gateway.caller))) == (
        404,
        "unknown_route",
    )
