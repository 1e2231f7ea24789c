import json

import pytest

from benchmark.models import Attempt
from benchmark.results.league import League
from benchmark.results.review import reviews_of
from console.actions import evidence, runs
from models_registry.models import Score
from tests.support.actions import apply
from tests.support.bench import decision_for, import_tasks, judge, planned, run_to_end, says, sums
from tests.support.provider import error

RUBRIC = {"kind": "rubric", "expected": "It is a number."}
CHEAP = {"plan": "full", "models": ["cheap"], "judge": "dear"}


@pytest.fixture
def court(school):
    school.scripts["dear"] = judge()
    import_tasks(sums(40, check=RUBRIC))
    return school


def review(run, overturn=0):
    [each] = reviews_of(run)
    for number, attempt in enumerate(each.sample):
        assert decision_for("dear").chosen == "local/dear"
        runs.review("operator", attempt, attempt.judge_passed != (number < overturn))
    return reviews_of(run)[0]


def test_judged_scores_route_only_once_their_sample_is_confirmed(court):
    run = run_to_end(**CHEAP)
    assert run.spent == 40 * (140 + 1400) * 10**6
    assert "must be confirmed" in run.report[0]["sentence"]
    assert [row.verdict for row in League().table("sums").rows] == ["unconfirmed"]
    assert evidence.export_scores(published=False) == {"scores": []}
    reviewed = review(run)
    assert (len(reviewed.sample), reviewed.agreement, reviewed.state) == (20, 1, "confirmed")
    assert decision_for("dear").chosen == "local/cheap"


def test_passes_that_nobody_reviewed_count_as_often_as_the_sample_held_up(court):
    assert review(run_to_end(**CHEAP), overturn=4).agreement == 0.8
    assert Score.objects.get(run__gt=0, hold="").quality == pytest.approx(0.8)
    assert decision_for("dear").chosen == "local/dear"


def test_a_judge_that_the_reviewer_disagrees_with_leaves_no_score(court):
    import_tasks(sums(60, start=100))
    assert review(run_to_end(**CHEAP), overturn=5).state == "rejected"
    assert not Score.objects.filter(run__gt=0).exists()
    assert run_to_end(models=["cheap"], judge="dear").calls > 0


def test_a_later_run_does_not_confirm_an_earlier_ones_grades(court):
    first = run_to_end(**CHEAP, limit=10)
    review(run_to_end(models=["cheap"], judge="dear"))
    review(first)
    assert decision_for("dear").chosen == "local/cheap"


def test_a_confirmed_score_stops_routing_as_soon_as_a_newer_run_refutes_it(court):
    review(run_to_end(**CHEAP))
    court.scripts["dear"] = judge(lambda case: False)
    run_to_end(**CHEAP)
    assert decision_for("dear").chosen == "local/dear"


def test_the_judge_is_not_told_the_model_nor_asked_about_answers_that_have_failed(school):
    school.scripts["dear"] = judge()
    check = {"kind": "all", "expected": [{"kind": "regex", "expected": r"^\d+$"}, RUBRIC]}
    import_tasks(sums(100, check=check))
    run_to_end(plan="full", models=["tiny"], judge="dear")
    cases = [call for call in school.calls if call["model"] == "dear"]
    assert len(cases) == 30 and "tiny" not in json.dumps(cases)


@pytest.mark.parametrize("reply", [says("Looks fine to me"), error(500)])
def test_a_judge_that_fails_costs_the_model_nothing(school, reply):
    school.scripts["dear"] = reply
    check = {"kind": "all", "expected": [{"kind": "regex", "expected": r"^\d+$"}, RUBRIC]}
    import_tasks(sums(100, check=check))
    run = run_to_end(plan="full", models=["tiny"], judge="dear")
    assert run.notes and not Score.objects.filter(run__gt=0).exists()


def test_the_cap_covers_the_judge(court):
    court.scripts["dear"] = says(
        '{"verdict": "pass"}', usage={"prompt_tokens": 1500, "completion_tokens": 400}
    )
    run = run_to_end(0.4, **CHEAP)
    assert run.status == "capped"
    assert court.called.count("dear") * 0.023 + court.called.count("cheap") * 0.00014 <= 0.4
    assert not Attempt.objects.filter(state="awaiting_judge").exists()


def test_the_default_judge_is_the_strongest_chosen_model_that_the_fences_allow(court):
    assert planned(plan="full").order.judge == "local/dear"
    assert planned(plan="full", models=["tiny", "cheap"]).order.judge == "local/cheap"
    apply(routing={"exclude_models": ["dear"]})
    assert planned(plan="full").order.judge == "local/cheap"
    assert "the judge may not be given them" in planned(**CHEAP).refusal
