import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from console.api import metrics
from models_registry import health
from tests.support.install import bearer


@pytest.fixture
def scrape(rig):
    def samples():
        text = Client(headers=bearer(rig.admin)).get("/metrics").text
        return {
            (sample.name.removeprefix("pointsman_"), *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }

    return samples


def total(samples, *labels):
    return sum(value for series, value in samples.items() if set(labels) <= set(series))


def test_they_agree_with_the_totals(rig, traffic, scrape):
    samples, totals = scrape(), rig.api("/routing").json()["totals"]
    for metric, figure in {
        "calls_total": "decisions",
        "key_calls_total": "decisions",
        "routed_calls_total": "routed",
        "escalated_calls_total": "escalated",
        "spend_usd_total": "cost_usd",
        "key_spend_usd_total": "cost_usd",
        "saving_usd": "saving_usd",
        "shadow_saving_usd": "shadow_saving_usd",
    }.items():
        assert total(samples, metric) == pytest.approx(totals[figure])
    assert [total(samples, "calls_total", status) for status in ("ok", "failed", "refused")] == [4, 1, 1]
    assert samples["router_mode", "shadow"] == 1


def test_budgets_and_health_are_gauges(rig, store, scrape):
    rig.apply(budgets=[{"key": "app", "daily_usd": 5}])
    assert scrape()["provider_health", "local", "unknown"] == 1
    health.check_due(60)
    samples = scrape()
    assert total(samples, "budget_limit_usd") == total(samples, "budget_limit_usd", "app", "day") == 5
    assert total(samples, "budget_spent_usd", "workspace", "month") == 0.00014
    assert samples["provider_health", "local", "up"] == total(samples, "provider_health", "local") == 1


def test_callers_cannot_multiply_series_or_turn_a_counter_back(store, scrape, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_CLASSES", 2)
    store(task_class="zoology")
    store(task_class="yachts")
    before = scrape()
    for number in range(5):
        store(at=86_400 * number, task_class=f"a{number}", agent=f"agent {number}", reference_cost=0)
    after = scrape()
    assert after.keys() == before.keys()
    assert all(after[series] >= before[series] for series in before if series[0].endswith("_total"))
    assert total(after, "saving_usd") < total(before, "saving_usd")
    assert total(after, "calls_total", "(other)") == 6
