import csv
import io
import json
import time

import pytest

from console.accounts.models import Change
from models_registry.prices import Usage
from routing import snapshot
from routing.ledger.load import load
from routing.ledger.models import Entry
from routing.ledger.record import Attempt, Record, new_id
from routing.ledger.spool import encode
from routing.models import RoutingSettings
from routing.scoring import decide
from routing.scoring.request import Request
from tests.support.actions import apply, import_scores
from tests.support.forms import opened, submit
from tests.support.rows import days_ago, model, provider, score
from tests.support.scoring import prices

CHAT = {"model": "auto", "messages": [{"role": "user", "content": "Summarise this."}]}
EXAMPLE = CHAT | {"routing": {"input_tokens": 1000, "output_tokens": 500}}


@pytest.fixture(autouse=True)
def registry(db):
    models = [
        model("gpt-5-mini", 0.25, 2, quality_tier=4, latency_tier=4),
        model("claude-haiku-4-5", 1, 5, quality_tier=3, latency_tier=5),
        model("gpt-5", 1.25, 10, quality_tier=5, latency_tier=3),
    ]
    apply(providers=[provider()], models=models)


@pytest.fixture
def api(client, key_for):
    headers = key_for("client_admin")
    return lambda path, method="GET", body=None: client.generic(
        method, f"/api/v1/routing{path}", "" if body is None else json.dumps(body), headers=headers
    )


def options():
    return RoutingSettings.load().options


def store_calls(count, age=0, agent=None):
    at, request = time.time() - age * 86_400, Request(agent=agent)
    decision = decide(snapshot.build(), request, at)
    attempt = Attempt(decision.chosen, prices(1, 1), "ok", 10**11, Usage(1, 1))
    records = [
        Record(
            new_id(at),
            at,
            0,
            request,
            decision,
            [attempt],
            reference_cost=7 * 10**10,
            served_by=attempt.model,
        )
        for _ in range(count)
    ]
    load([(record, encode(record)) for record in records])


def test_the_settings_page_saves_every_control(admin):
    row = {"classes-0-name": "Legal", "classes-0-bar": "0.9", "classes-0-pin": "local/gpt-5"}
    controls = {"mode": "shadow", "default_bar": "0.8", "residency": "EU, uk", "weights_cost": "2"}
    submit(admin, "/routing/", **row, **controls, exclude_models=["local/gpt-5-mini"], use_published=[])
    saved = options()
    assert (saved.mode, saved.residency, saved.weights.cost, saved.use_published) == (
        "shadow",
        ["eu", "uk"],
        2,
        False,
    )
    assert (saved.classes["legal"].pin, saved.exclude_models) == ("local/gpt-5", ["local/gpt-5-mini"])

    logged = Change.objects.count()
    assert submit(admin, "/routing/").status_code == 302
    assert Change.objects.count() == logged
    submit(admin, "/routing/", **dict.fromkeys(row, ""), default_bar="", exclude_models=[])
    assert (options().classes, options().default_bar, options().exclude_models) == ({}, None, [])


def test_saving_the_page_keeps_a_fence_on_a_disabled_model(admin):
    apply(models=[model("gpt-5", enabled=False)], routing={"exclude_models": ["gpt-5"]})
    submit(admin, "/routing/", mode="on")
    assert (options().mode, options().exclude_models) == ("on", ["gpt-5"])


def test_a_bad_value_saves_nothing(admin):
    assert "less than or equal to 1" in submit(admin, "/routing/", mode="on", default_bar="90").text
    assert options().mode == "off"


def test_the_second_of_two_admins_is_told(admin):
    stale = opened(admin, "/routing/")
    submit(admin, "/routing/", mode="on")
    assert "Someone else" in admin.post("/routing/", stale | {"confidence": "0.9"}).text
    assert (options().mode, options().confidence) == ("on", 0.95)


def test_check_a_decision_takes_a_prompt_or_a_request(sign_in):
    client = sign_in("analyst")
    page = client.post("/routing/check/", {"text": json.dumps(EXAMPLE)}).text
    assert all(
        each in page for each in ("(score 0.700)", "gpt-5 (strongest)", "−0.280", "−0.300", "cost_cap")
    )
    assert (
        "Selected claude-haiku" in client.post("/routing/check/", {"text": "Hi", "strategy": "latency"}).text
    )
    assert "not valid JSON" in client.post("/routing/check/", {"text": json.dumps(CHAT)[:-1]}).text


def test_the_check_route_gives_the_worked_example_and_records_nothing(api):
    decision = api("/check", "POST", EXAMPLE).json()
    assert [
        (each["model"], each["score"], each["estimated_cost_usd"]) for each in decision["candidates"]
    ] == [
        ("gpt-5-mini", 0.7, 0.00125),
        ("claude-haiku-4-5", 0.42, 0.0035),
        ("gpt-5", 0.4, 0.00625),
    ]
    assert (decision["chosen"], decision["saving_usd"], Entry.objects.count()) == ("gpt-5-mini", 0.005, 0)


def test_a_check_follows_new_settings_and_evidence_at_once(api):
    request = CHAT | {"model": "gpt-5", "routing": {"task_class": "extraction"}}
    api("/settings", "PATCH", {"mode": "on", "default_bar": 0.8})
    assert api("/check", "POST", request).json()["chosen"] == "gpt-5"
    import_scores(score("claude-haiku-4-5"), score("gpt-5-mini", 0.9, tasks=10))
    decision = api("/check", "POST", request).json()
    assert decision["chosen"] == "claude-haiku-4-5"
    assert "more tasks would settle it" in decision["candidates"][-1]["explanation"]


def test_a_patch_merges_and_null_resets(api):
    api("/settings", "PATCH", {"default_bar": 0.8, "classes": {"a": {"bar": 0.9}, "b": {"bar": 0.5}}})
    patched = api(
        "/settings", "PATCH", {"default_bar": None, "classes": {"a": {"pin": "gpt-5"}, "b": None}}
    ).json()
    assert patched == api("/settings").json()
    assert (patched["default_bar"], list(patched["classes"]), patched["classes"]["a"]["bar"]) == (
        None,
        ["a"],
        0.9,
    )
    assert Change.objects.first().actor.startswith("client_admin (key pm_")


@pytest.mark.parametrize(
    "patch", [{"confidence": 1}, {"colour": "red"}, {"reference_model": "x"}, {"classes": []}]
)
def test_a_bad_patch_changes_nothing_and_names_the_place(api, patch):
    response = api("/settings", "PATCH", {"mode": "on"} | patch)
    assert (response.status_code, options().mode) == (400, "off")
    assert response.json()["error"]["message"].startswith(*patch)


def test_totals_are_exact_and_dates_inclusive(api):
    store_calls(3)
    store_calls(1, age=29, agent="old")
    store_calls(1, age=30)
    report = api("?since=&until=&group_by=").json()
    assert (report["label"], len(report["decisions"])) == ("estimated", 4)
    assert [report["totals"][name] for name in ("decisions", "routed", "cost_usd", "saving_usd")] == [
        4,
        4,
        0.4,
        -0.12,
    ]
    day = api(f"?since={days_ago(29)}&until={days_ago(29)}&group_by=agent").json()
    assert [(each["agent"], each["decisions"]) for each in day["breakdowns"]["agent"]] == [("old", 1)]
    assert len(day["decisions"]) == 1


@pytest.mark.parametrize(
    "query", ["since=yesterday", "group_by=colour", "limit=-1", "since=2030-01-02&until=2030-01-01"]
)
def test_a_bad_query_names_its_parameter(api, query):
    response = api(f"?{query}")
    assert response.status_code == 400 and response.json()["error"]["message"].startswith(query.split("=")[0])


def test_users_text_stays_text_in_a_spreadsheet(api):
    store_calls(1, agent="=1+1")
    for query in ("?format=csv", "?format=csv&group_by=agent"):
        [row] = csv.DictReader(io.StringIO(api(query).getvalue().decode()))
        assert (row["agent"], row["saving_usd"]) == ("'=1+1", "-0.03")


def test_the_decisions_list_pages_with_few_queries_and_leads_to_each(admin, django_assert_max_num_queries):
    store_calls(60, agent="<script>")
    with django_assert_max_num_queries(14):
        first = admin.get("/decisions/").context
    second = admin.get(f"/decisions/?before={first['older']}").context
    assert len({record.id for record in first["records"] + second["records"]}) == 60
    page = admin.get(f"/decisions/{first['older']}/").text
    assert "&lt;script&gt;" in page and "−$0.03" in page


def test_check_never_weighs_a_mistyped_request_as_a_prompt_and_its_fields_come_first(admin):
    def check(document, **fields):
        return admin.post("/routing/check/", {"text": json.dumps(document), **fields}).text

    assert "`messages`" in check({"model": "gpt-5", "mesages": []})
    assert "keeps gpt-5," in check(CHAT, model="gpt-5")
    assert "Selected" in check(CHAT["messages"])
