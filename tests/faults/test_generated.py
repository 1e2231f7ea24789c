"""Requests made from the OpenAPI schema, as it allows them and with a part spoilt, never give a 500."""

import copy
import json
from functools import cache
from typing import get_args
from urllib.parse import quote, urlencode

import pytest
from django.test import Client
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema

from console.gateway.app import Gateway
from tests.faults.sizes import FULL, size
from tests.protocols.conftest import vendors as vendors
from tests.support.bench import import_tasks, run_to_end, sums
from tests.support.callers import CALLERS
from tests.support.install import bearer
from tests.support.rig import MOVED, decision_of
from tests.support.vendors import PARAMS, WIRES, Script

EDGES = [
    *(None, True, [], {}, [[]], [None], [{}], {"": {}}, {"type": []}),
    *("", " ", "\0", "\ud800", "é\n", "x" * 301, "auto", "small", "extraction", "NaN", "1e999"),
    *("0001-01-01", "9999-12-31", "1969-12-31", "f" * 24, "0" * 24),
    *(0, -1, 1, 0.5, 1e-300, 1e308, 10**8, 2**31, 2**63, 10**30, -(10**30)),
]
FIELDS = sorted(
    {name for params in PARAMS.values() for form in get_args(params) for name in form.__annotations__}
    | {"routing"}
)
edges = st.sampled_from(EDGES)
many = {"suppress_health_check": list(HealthCheck), "phases": [Phase.generate]}


def places(value, path=()):
    yield path
    steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for step in steps:
        yield from places(value[step], (*path, step))


@st.composite
def spoilt(draw, documents, names=()):
    """One value is replaced or dropped, or one of `names` is added."""
    chance, holder = draw(st.randoms(use_true_random=True)), [copy.deepcopy(draw(documents))]
    if names and chance.random() < 0.3:
        return holder[0] | {chance.choice(names): chance.choice(EDGES)}
    parent, (*steps, last) = holder, (0, *chance.choice(list(places(holder[0]))))
    for step in steps:
        parent = parent[step]
    if steps and chance.random() < 0.2:
        del parent[last]
    else:
        parent[last] = chance.choice(EDGES)
    return holder[0]


def inlined(schema, components):
    if isinstance(schema, list):
        return [inlined(each, components) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if reference := schema.get("$ref"):
        return inlined(components[reference.rpartition("/")[2]], components)
    return {name: inlined(each, components) for name, each in schema.items()}


def lazily(schema):
    return st.just(schema).flatmap(lambda _: built(json.dumps(schema)))


@cache
def built(schema):
    """It takes far longer than drawing from it."""
    return from_schema(json.loads(schema))


def requests_for(path, operation, decisions):
    def text(value):
        return (value if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")

    def url(decision, query):
        values = {name: text(value) for name, value in query.items()}
        return f"{path.format(decision_id=quote(text(decision), safe=''))}?{urlencode(values)}"

    queries = {
        each["name"]: from_schema(each["schema"]) for each in operation["parameters"] if each["in"] == "query"
    }
    valid = st.fixed_dictionaries({}, optional=queries)
    one_edge = st.dictionaries(st.sampled_from([*queries, "format"]), edges, max_size=2)
    urls = st.builds(url, st.sampled_from(decisions * 20 + EDGES), valid | one_edge)
    if not (described := operation.get("requestBody", {}).get("content", {}).get("application/json")):
        return st.tuples(urls, st.just(""))
    schema, example = described["schema"], described["example"]
    fields = {name: lazily(each) for name, each in schema["properties"].items()}
    varied = st.sampled_from(list(fields)).flatmap(
        lambda name: fields[name].map(lambda new: example | {name: new})
    )
    bodies = size(st.nothing(), lazily(schema)) | varied | spoilt(varied, list(fields))
    return st.tuples(urls, bodies.map(json.dumps))


def test_no_route_of_the_schema_gives_a_500(rig):
    rig.apply(budgets=[{"daily_usd": 5}])
    import_tasks(sums(1))
    run_to_end(plan="full")
    replies = [rig.call("big", routing=MOVED), rig.call("nothing"), rig.post("/api/v1/routing/choose", MOVED)]
    rig.refresh()
    client, statuses = Client(headers=bearer(rig.admin)), set()
    schema = client.get("/api/v1/openapi.json").json()

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            operation = inlined(operation | {"responses": {}}, schema["components"]["schemas"])

            @settings(max_examples=size(5, 300), **many)
            @given(st.just(method), requests_for(path, operation, [*map(decision_of, replies)]))
            def answers(method, request):
                url, body = request
                if Gateway.serves(url.partition("?")[0]):
                    status = post(rig, url, body)
                else:
                    response = client.generic(method.upper(), url, body, "application/json")
                    response.getvalue()
                    status = response.status_code
                statuses.add(status)
                assert status < 500

            statuses.clear()
            answers()
            assert 200 in statuses or not FULL, path
        assert rig.call(routing=MOVED).status_code != 500  # on whatever settings that has left
        rig.refresh()


def post(rig, url, body):
    response = rig.wait(rig._http.post(url, content=body, headers=bearer(rig.key)))
    return 500 if b"internal_error" in response.content else response.status_code


@pytest.mark.parametrize("api", CALLERS)
def test_no_spoilt_call_gives_a_500(rig, vendors, api):
    """The schema leaves the gateway's routes to their vendors, so these begin as their SDKs' requests."""
    caller, vendors.script, vendors.checks, sent = CALLERS[api](rig.sdks()), Script(call="call_1"), False, []
    caller.show_picture()
    for options in ({"tools": True}, {"tools": True, "structured": True}):
        caller.ask("messages", **options)
        sent.append(json.loads(rig.last.request.content))
    path = rig.last.request.url.path
    variety = st.fixed_dictionaries({"model": st.sampled_from(list(WIRES)), "stream": st.booleans()})

    @settings(max_examples=size(20, 2000), **many)
    @given(spoilt(st.builds(dict.__or__, st.sampled_from(sent), variety), FIELDS))
    def answers(body):
        assert post(rig, path, json.dumps(body)) < 500

    answers()
    rig.refresh()
