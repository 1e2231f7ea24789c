import time
from collections import Counter
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db.models import F

from benchmark.models import Attempt
from models_registry.models import Score
from routing.ledger.measures import Measures, Place
from routing.ledger.rollups import add_totals
from tests.support.actions import apply, import_scores
from tests.support.bench import (
    decision_for,
    import_tasks,
    planned,
    pupil,
    reason_for,
    run_to_end,
    says,
    start,
    sums,
)
from tests.support.provider import error
from tests.support.rows import days_ago, model, score


def requested(model_id, calls, task_class="sums"):
    add_totals([(time.time(), Place(task_class, model_id), Measures(decisions=calls))])


def test_it_proves_the_cheapest_good_model_on_few_tasks_and_the_router_follows(school):
    import_tasks(sums(400))
    assert decision_for("dear").chosen == "local/dear"
    run = run_to_end()
    calls = Counter(school.called)
    assert calls["dear"] == 0 and calls["tiny"] < 30 and calls["cheap"] < 200
    assert (run.status, run.calls) == ("completed", calls.total())
    assert run.report[0]["proven"] == decision_for("dear").chosen == "local/cheap"
    assert "90% less than on dear" in run.report[0]["sentence"]


def test_a_later_run_tops_up_and_repeats_no_task(school):
    import_tasks(sums(400))
    school.scripts["cheap"] = pupil(90)
    first = run_to_end(cap=0.011, models=["cheap"])
    [still_open] = first.report[0]["open"]
    assert reason_for("local/cheap") == "unproven"
    assert still_open["model"] == "local/cheap" and still_open["cost"] > 0
    run_to_end(models=["cheap"])
    asked = [str(call["messages"]) for call in school.calls]
    assert len(set(asked)) == len(asked) == Score.objects.order_by("pk").last().tasks
    assert decision_for("dear").chosen == "local/cheap"
    assert run_to_end(models=["cheap"]).calls == 0


def test_the_baseline_is_measured_only_to_derive_a_bar(school):
    apply(routing={"default_bar": ""})
    school.scripts["dear"] = pupil(85)
    import_tasks(sums(400))
    run = run_to_end()
    assert Counter(school.called)["dear"] == 100
    assert run.report[0]["bar"] == decision_for("dear").bar == pytest.approx(0.95 * 0.85, abs=0.06)
    assert decision_for("dear").chosen == "local/cheap"


@pytest.mark.parametrize(
    ("tasks", "routing", "options", "cause"),
    [
        (400, {}, {"cap": 0.0001}, "too small to prove anything. That takes at least"),
        (10, {}, {}, "Even with no failure that takes 28 tasks, and there are 10"),
        (60, {"default_bar": ""}, {}, "deriving one takes 100 tasks"),
        (400, {}, {"baseline": "tiny"}, "No model that may take these tasks is cheaper"),
        (400, {"min_suite_version": "2.0"}, {}, "`min_suite_version` rules out"),
        (400, {"residency": ["eu"]}, {}, "is not known to run in a region"),
    ],
)
def test_a_run_that_could_prove_nothing_is_refused_with_the_cause(school, tasks, routing, options, cause):
    apply(routing=routing)
    import_tasks(sums(tasks))
    with pytest.raises(ValidationError, match=cause):
        start(**options)
    assert school.calls == []


def test_the_least_cap_that_it_names_is_enough_to_start(school):
    import_tasks(sums(400))
    least = planned(0).least_cap / 1e12
    assert planned(least * 0.85).refusal and not planned(least * 1.001).refusal


def test_a_tight_cap_goes_to_the_class_with_the_traffic(school):
    import_tasks(sums(300, "busy") + sums(300, "quiet"))
    requested("local/dear", 5000, "busy")
    school.scripts["cheap"] = pupil(100)
    run = run_to_end(cap=0.0105, models=["cheap"])
    assert {each["task_class"]: each["proven"] for each in run.report} == {
        "busy": "local/cheap",
        "quiet": None,
    }


def test_a_dead_model_does_not_stop_the_others_from_being_proven(school):
    import_tasks(sums(200, "busy") + sums(200, "quiet"))
    requested("local/dear", 5000, "busy")
    school.scripts["tiny"] = error(404)
    run = run_to_end()
    assert (run.status, [each["proven"] for each in run.report]) == ("incomplete", ["local/cheap"] * 2)


def test_a_proven_model_is_the_one_to_beat_even_if_the_run_leaves_it_out(school):
    apply(models=[model("middling", 5, 10)])
    import_tasks(sums(200))
    run_to_end(models=["cheap"])
    run = run_to_end(models=["middling"])
    assert (run.calls, run.report[0]["proven"]) == (0, "local/cheap")


def test_it_says_how_many_tasks_are_lacking_and_takes_a_bar_of_zero(school):
    import_tasks(sums(40))
    school.scripts["cheap"] = pupil(85)
    assert "more than there are for it" in run_to_end(models=["cheap"]).report[0]["open"][0]["sentence"]
    apply(routing={"default_bar": 0}, models=[model("new", 0.5, 1)])
    school.scripts["new"] = pupil()
    assert run_to_end(models=["new"]).report[0]["proven"] == "local/new"


def test_the_baseline_is_the_most_requested_else_the_reference_else_the_dearest(school):
    import_tasks(sums(50))
    assert planned().baselines == ["local/dear"]
    apply(routing={"reference_model": "tiny"})
    assert planned().baselines == ["local/tiny"]
    requested("local/cheap", 5)
    requested("", 50)
    assert planned().baselines == ["local/cheap"]


def test_an_imported_proof_is_not_spoilt_by_a_few_new_results(school):
    import_tasks(sums(400))
    import_scores(score("cheap", task_class="sums", task_set="own"))
    run_to_end()
    assert set(school.called) == {"tiny"}
    assert decision_for("dear").chosen == "local/cheap"


def test_regional_profiles_are_measured_once_and_share_the_score(school):
    apply(models=[model("eu.acme.fast", 0.6, 1), model("us.acme.fast", 0.5, 1)])
    school.scripts["us.acme.fast"] = pupil()
    import_tasks(sums(100))
    run_to_end(models=["eu.acme.fast", "us.acme.fast"])
    assert set(school.called) == {"us.acme.fast"}
    assert decision_for("dear").route[:2] == ("local/us.acme.fast", "local/eu.acme.fast")


def test_a_model_that_is_too_slow_for_the_class_is_given_up(school):
    apply(routing={"classes": {"sums": {"max_latency_ms": 5}}})
    school.scripts["cheap"] = pupil(seconds=0.02)
    import_tasks(sums(400))
    assert run_to_end(models=["cheap"]).report[0]["proven"] is None
    assert len(school.calls) < 20


def test_a_score_is_as_old_as_its_oldest_result_and_stale_results_drop_out(school):
    import_tasks(sums(60))
    run_to_end(plan="full", models=["cheap"], limit=20)
    Attempt.objects.update(at=F("at") - timedelta(80))
    run_to_end(models=["cheap"])
    assert Score.objects.order_by("pk").last().measured_since == days_ago(80)
    apply(routing={"max_evidence_age_days": 70})
    assert reason_for("local/cheap") == "stale_evidence"
    run_to_end(models=["cheap"])
    renewed = Score.objects.order_by("pk").last()
    assert (renewed.measured_since, renewed.tasks) == (None, len(school.calls) - 20)


def test_a_bar_that_turns_out_too_dear_is_given_up_after_a_few_tasks(school):
    apply(routing={"default_bar": ""})
    import_tasks(sums(400))
    school.scripts["dear"] = says(
        "1", usage={"prompt_tokens": 100, "completion_tokens": 1500}
    )  # $0.031 a task, so $3.10 a bar
    run = run_to_end(1.5)
    assert [call["model"] for call in school.calls] == ["dear"] * 8 and run.spent == 8 * 31 * 10**9
