"""Walks every URL with every role."""

import re

import pytest
from django.urls import URLPattern

from benchmark.models import Attempt, Candidate, Replay, Run, Task
from benchmark.trends.models import Flag
from console import urls
from console.accounts.models import ApiKey, Change, User
from console.actions import accounts, backtests, gateways, releases
from console.actions.drafts import SettingsEdit
from console.backtests.models import Backtest
from console.fleet.models import DetachedGateway
from models_registry.models import Alias, Model, Provider
from routing.models import Budget, Capture, CapturedCall, Release
from routing.policies.models import Policy
from tests.support.actions import apply, import_scores
from tests.support.agents import captured, replayed
from tests.support.bench import import_tasks, run_to_end, sums
from tests.support.rows import days_ago, model, provider, score

OPEN = {"setup", "sign-in", "sign-out", "choose-password"}
DRAFTS = {
    *("routing-draft", "policy-new-draft", "policy-draft"),
    *("policy-backtest", "models-backtest", "backtest-repeat"),
}
ANALYST = {
    *DRAFTS,
    "backtests",
    "backtest",
    "home",
    "savings",
    "password",
    "decisions",
    "decision",
    "routing",
    "check",
    "providers",
    "catalogue",
    "models",
    "aliases",
    "developer",
    "policies",
    "signals",
    "budgets",
    "league",
    "trends",
    "remeasurement",
    "runs",
    "run",
    "replay",
    "agents",
}
BENCHMARK = {
    "playground",
    *("captured-promote", "replay-new", "candidate-check", "flag-dismiss"),
    *("league-discard", "run-new", "run-cancel", "attempt"),
    *("task-new", "task-import", "task-edit", "task-remove", "task-class-remove"),
}
OPERATOR = ANALYST | {"keys", "gateways", "users", "changes", "change", "model-retirement"}
OPERATOR |= BENCHMARK | {"run-review", "run-attempts", "tasks", "task", "task-export", "capture", "captured"}
OPERATOR |= {"candidate-regressions"}
EVERYONE_POSTS = {"password", "check"} | DRAFTS
PAGES = [each for each in urls.urlpatterns if isinstance(each, URLPattern) and each.name not in OPEN]
ROUTES = [
    (method, re.sub("{.*}", "x", path))
    for path, view in urls.api.default_router.path_operations.items()
    for operation in view.operations
    for method in operation.methods
]


@pytest.fixture
def addresses(db, upstream):
    apply(
        providers=[provider(base_url=upstream.url)],
        models=[model("small", retires_on=days_ago(-5))],
        aliases=[{"name": "fast", "model": "small"}],
        policies=[{"name": "thrifty", "preferred_tier": "economy"}],
        budgets=[{"daily_usd": 5}],
    )
    accounts.create_key("test", ApiKey(name="app"))
    accounts.add_user("test", User(email="other@example.com", role="client_admin"), None)
    gateways.add("test", DetachedGateway(name="eu"))
    captured("support")
    releases.make("test", replayed("local/small", recorded="local/small"))
    import_tasks(sums(1))
    run_to_end(plan="full")
    import_scores(score("small", age=9), score("small", 0.5))
    backtests.start("test", SettingsEdit({"mode": "on"}))
    tables = {
        "capture": Capture,
        "captured": CapturedCall,
        "candidate": Candidate,
        "replay": Replay,
        "release": Release,
        "backtest": Backtest,
        "policy": Policy,
        "budget": Budget,
        "task": Task,
        "run": Run,
        "flag": Flag,
        "attempt": Attempt,
        "provider": Provider,
        "model": Model,
        "alias": Alias,
        "key": ApiKey,
        "gateway": DetachedGateway,
        "user": User,
        "change": Change,
    }
    pks = {name: table.objects.first().pk for name, table in tables.items()} | {"mechanism": "adjustments"}
    return {
        page.name: "/" + re.sub("<.*?>", str(pks.get(page.name.split("-")[0], "sums")), str(page.pattern))
        for page in PAGES
    }


@pytest.mark.parametrize(
    ("role", "readable", "writable"),
    [("analyst", ANALYST, EVERYONE_POSTS), ("operator", OPERATOR, EVERYONE_POSTS | BENCHMARK)],
)
def test_other_roles_read_and_write_only_their_pages(addresses, sign_in, role, readable, writable):
    client = sign_in(role)
    logged = Change.objects.count()
    assert {name for name, url in addresses.items() if client.get(url).status_code != 403} == readable
    assert Change.objects.count() == logged
    assert {name for name, url in addresses.items() if client.post(url).status_code != 403} == writable
    assert [str(change) for change in Change.objects.all()[: Change.objects.count() - logged]] == (
        ["removed task sums/0", "dismissed the flag on small in extraction"] if role == "operator" else []
    )


def test_an_admin_opens_every_page_and_opening_changes_nothing(addresses, admin):
    logged = Change.objects.count()
    statuses = {name: admin.get(url, follow=True).status_code for name, url in addresses.items()}
    odd = {name: status for name, status in statuses.items() if status != 200}
    buttons = ("provider-test", "provider-discover", "user-link", "webhook-test")
    buttons += ("policy-backtest", "models-backtest", "backtest-repeat", "backtest-save")
    buttons += ("candidate-release", "release-undo")
    assert odd == {"decision": 404} | dict.fromkeys(buttons, 405)
    assert Change.objects.count() == logged


def test_a_stranger_is_sent_to_sign_in_even_with_a_key(addresses, client, key_for):
    headers = key_for("client_admin")
    for url in addresses.values():
        for response in (client.get(url, headers=headers), client.post(url)):
            assert response.url.startswith("/sign-in/")


def test_an_expired_login_takes_the_whole_page_to_sign_in(db, client):
    response = client.get(
        "/models/new/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/models/"}
    )
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fmodels%2F"


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_checks_the_key_and_its_role(client, key_for, method, path):
    def status(headers):
        return client.generic(method, f"/api/v1{path}", "{}", headers=headers).status_code

    assert status({}) == status({"Authorization": "Bearer wrong"}) == 401
    refused = {
        role for role in ("client_admin", "operator", "analyst", "caller") if status(key_for(role)) == 403
    }
    if path.endswith("/outcome"):
        assert refused == {"operator", "analyst"}
    else:
        assert refused == ({"operator", "analyst", "caller"} if method == "PATCH" else {"caller"})


def test_a_session_reads_the_api_but_needs_its_csrf_token_to_write(admin):
    admin.handler.enforce_csrf_checks = True
    assert admin.get("/api/v1/routing").status_code == 200
    assert admin.patch("/api/v1/routing/settings", '{"mode": "on"}').status_code == 403
