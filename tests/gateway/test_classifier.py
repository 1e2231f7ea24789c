import pytest

from routing.ledger import queries
from tests.support.provider import HANG, Reply, answer, completion, error
from tests.support.rig import MOVED, served
from tests.support.rows import model


@pytest.fixture(autouse=True)
def classifier(rig, upstream):
    upstream.scripts["sorter"] = answer(completion(content="Extraction."))
    rig.apply(
        models=[model("sorter", 20, 6.75)], routing={"classifier": {"model": "sorter", "timeout_ms": 5000}}
    )


def test_it_names_the_class_and_a_cost_above_the_gain_is_a_loss(rig, upstream):
    record = rig.record(rig.call("big", "Find the invoice number."))
    assert (record["task_class"], record["classified"], record["served_by"]) == ("extraction", True, "small")
    assert (record["errands"][0]["cost_usd"], record["saving_usd"]) == (0.002135, -0.000875)
    assert "Find the invoice number." in upstream.calls[0]["messages"][1]["content"]
    assert "Find the invoice" not in str(record)


def test_the_same_prompt_is_classified_once_for_each_key(rig, upstream):
    for key in (rig.key, rig.key, rig.admin):
        assert served(rig.call("big", key=key)) == "small"
    assert upstream.called.count("sorter") == 2


def test_a_hint_comes_first_then_the_keys_default_then_a_policys(rig, upstream):
    key = rig.new_key("drafter", task_class="drafting")
    rig.apply(policies=[{"name": "default", "task_class": "coding"}])
    calls = rig.call(key=key, routing=MOVED), rig.call(key=key), rig.call()
    assert [rig.record(each)["task_class"] for each in calls] == ["extraction", "drafting", "coding"]
    assert len(upstream.calls) == 3


@pytest.mark.parametrize(
    "reply",
    [
        error(500),
        Reply([HANG]),
        *(answer(completion(content=said)) for said in (None, "poetry", "unknown, or extraction")),
    ],
)
def test_a_failure_means_unknown_and_never_a_failed_call(rig, upstream, reply):
    rig.apply(routing={"classifier": {"timeout_ms": 300}})
    upstream.scripts["sorter"] = reply
    record = rig.record(rig.call("big"))
    assert (record["status"], record["served_by"], record["reason"]) == ("ok", "big", "no_task_class")
    assert record["saving_usd"] == -record["errands"][0]["cost_usd"]


@pytest.mark.parametrize(
    ("tables", "hints"),
    [
        ({"routing": {"mode": "off"}}, {}),
        ({"routing": {"exclude_models": ["sorter"]}}, {}),
        ({"policies": [{"name": "far", "when": {"model": "big"}, "allow_providers": ["far"]}]}, {}),
        ({"budgets": [{"daily_usd": 0.02}]}, {}),
        ({}, {"max_cost_usd": 0.02}),
        ({}, {"pin": True}),
    ],
)
def test_it_is_not_asked_past_a_fence_or_a_limit_or_where_it_could_change_nothing(
    rig, upstream, tables, hints
):
    rig.apply(**tables)
    assert rig.call("big", max_tokens=20, routing=hints).is_success
    assert upstream.called == ["big"]


def test_policies_about_the_class_that_it_names_apply(rig, upstream):
    rig.apply(policies=[{"name": "no", "when": {"task_class": "extraction"}, "block": "Not here."}])
    record = rig.record(rig.call("big"))
    assert (record["status"], record["task_class"], record["saving_usd"]) == (
        "refused",
        "extraction",
        -0.002135,
    )
    assert rig.call("big", routing={"pin": True}).status_code == 403


def test_its_cost_comes_off_what_shadow_would_have_saved(rig):
    rig.apply(routing={"mode": "shadow"})
    rig.call("big")
    rig.refresh()
    assert queries.totals(queries.Period.of())["shadow_saving"] == -875 * 10**6
