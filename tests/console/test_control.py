import tomllib

import pytest
from django.core.exceptions import ValidationError

from console.accounts.models import ApiKey, Change
from console.actions import config, problems
from routing.models import Budget, RoutingSettings
from routing.policies.models import Policy
from tests.support.actions import apply
from tests.support.forms import submit

SEMANTIC = {"mode": "observe", "provider": "far", "model": "embedder", "usd_per_mtok": 0.02}


def test_every_control_survives_an_export(rig):
    apply(
        budgets=[{"monthly_usd": 100.5}, {"key": "app", "daily_usd": 0, "requests_per_minute": 60}],
        policies=[{"name": "private", "cache": False}],
        routing={
            "cache": {"enabled": True},
            "classifier": {"model": "small"},
            "mechanisms": {"semantic_cache": SEMANTIC},
        },
    )
    exported = config.export()
    assert tomllib.loads(exported)["budgets"] == [
        {"monthly_usd": 100.5},
        {"key": "app", "daily_usd": 0, "requests_per_minute": 60},
    ]
    assert config.apply("test", exported.encode()) == ([], [])


def test_a_file_clears_limits_and_a_budget_with_none_is_gone(rig):
    _, warnings = apply(budgets=[{"key": "ap", "daily_usd": 1, "monthly_usd": 2}])
    assert "No key that can call is named “ap”" in warnings[0]
    apply(budgets=[{"key": "ap", "daily_usd": ""}])
    assert Budget.objects.get().state() == {"daily_usd": None, "monthly_usd": 2, "requests_per_minute": None}
    [change], _ = apply(budgets=[{"key": "ap", "monthly_usd": ""}])
    assert (str(change), change.before, Budget.objects.count()) == (
        "removed budget of the key ap",
        {"monthly_usd": "2"},
        0,
    )


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"budgets": [{"daily_usd": -1}]}, "budgets[1].daily_usd"),
        ({"budgets": [{"daily_usd": "1,50"}]}, "budgets[1].daily_usd"),
        ({"budgets": [{"requests_per_minute": 0}]}, "budgets[1].requests_per_minute"),
        ({"budgets": [{"daily_usd": 1}, {"monthly_usd": 1}]}, "more than once"),
        ({"routing": {"classifier": {"model": "smal"}}}, "routing.classifier.model: No model"),
        ({"routing": {"mechanisms": {"semantic_cache": {"mode": "auto"}}}}, "needs an embedding model"),
        ({"routing": {"mechanisms": {"semantic_cache": SEMANTIC | {"provider": "x"}}}}, "No provider"),
    ],
)
def test_a_bad_control_is_refused_with_its_place(rig, tables, said):
    with pytest.raises(ValidationError) as raised:
        apply(**tables)
    assert said in problems.one_line(raised.value)


def test_the_budgets_page_shows_spend_against_the_limits_that_it_sets(rig, admin):
    rig.call("big")
    assert "at least one limit" in submit(admin, "/budgets/new/?key=app").text
    submit(admin, "/budgets/new/?key=app", daily_usd="0.0016")
    rig.refresh()
    page = admin.get("/budgets/").text
    assert all(part in page for part in ("$0.0014<small>of $0.0016", "87.5%", "Nearly spent"))
    assert {"key": "app", "spent_today_usd": 0.0014, "daily_usd": 0.0016}.items() <= rig.api(
        "/budgets"
    ).json()["budgets"][2].items()
    assert str(Change.objects.first()) == "added budget of the key app"
    assert "go by its name" in submit(admin, f"/keys/{ApiKey.objects.get(name='app').pk}/", name="new").text


def test_the_pages_set_the_cache_the_classifier_and_the_semantic_cache(rig, admin):
    submit(admin, "/routing/", cache_enabled="on", cache_max_mb="8", classifier_model="small", escalation=[])
    url = "/routing/mechanisms/semantic_cache/"
    assert "needs an embedding model" in submit(admin, url, mode="observe").text
    submit(admin, url, **SEMANTIC)
    options = RoutingSettings.load().options
    assert (options.cache.enabled, options.cache.max_mb, options.classifier.model, options.escalation) == (
        True,
        8,
        "small",
        False,
    )
    assert options.mechanisms.semantic_cache.model_dump() == SEMANTIC | {"min_confidence": 0.7}

    submit(admin, "/policies/new/", name="private", cache="False")
    submit(admin, f"/policies/{Policy.objects.get().pk}/", name="still private")
    assert "Switch the cache off" in admin.get("/policies/").text
