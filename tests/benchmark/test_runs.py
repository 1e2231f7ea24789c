import threading
import time
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.core.exceptions import ValidationError
from django.db.models import Sum
from django.utils import timezone

from benchmark.models import Attempt, Run
from benchmark.runs import lifecycle
from console.actions import runs, tasks
from models_registry.models import Score
from routing import snapshot
from tests.support.actions import apply
from tests.support.bench import finish, import_tasks, number_in, planned, pupil, run_to_end, says, start, sums
from tests.support.provider import CUT, HANG, Reply, answer, completion, error
from tests.support.rows import model, provider

CHEAP = {"plan": "full", "models": ["cheap"]}


def usage(tokens_in, tokens_out, reasoning=0):
    details = {"completion_tokens_details": {"reasoning_tokens": reasoning}}
    return {"prompt_tokens": tokens_in, "completion_tokens": tokens_out, **details}


def meanwhile(monkeypatch, when, act):
    """Acts once, on the run's own database connection, as soon as `when` holds."""
    look_around, done = lifecycle.look_around, []

    def looking(*arguments):
        if not done and when():
            done.append(act())
        return look_around(*arguments)

    monkeypatch.setattr(lifecycle, "look_around", looking)


def test_a_full_run_gives_every_model_every_task_and_scores_it(school):
    import_tasks(sums(100))
    run = run_to_end(plan="full")
    assert Counter(school.called) == dict.fromkeys(["tiny", "cheap", "dear"], 100)
    assert (run.status, run.calls, run.planned) == ("completed", 300, 300)
    assert run.spent == run.charges.aggregate(sum=Sum("cost"))["sum"] == 100 * (14 + 140 + 1400) * 10**6
    tiny = Score.objects.get(family="tiny")
    assert (tiny.source, tiny.quality, tiny.tasks) == ("own", 0.3, 100)
    assert tiny.tokens == {"input": 100, "output": 20, "cached": 0, "reasoning": 0}
    assert tiny.cost_per_success_usd == Decimal("0.000046666667")


def test_repeating_tasks_adds_no_evidence_and_the_newest_result_counts(school):
    import_tasks(sums(20) + [task | {"id": f"copy-{task['id']}"} for task in sums(20)])
    school.scripts["cheap"] = pupil(100)
    run_to_end(**CHEAP)
    school.scripts["cheap"] = pupil(0)
    run_to_end(**CHEAP)
    assert list(Score.objects.filter(run__gt=0).order_by("pk").values_list("tasks", "quality")) == [
        (20, 1),
        (20, 0),
    ]
    assert snapshot.build().scores["sums"]["cheap"].quality == 0


def test_a_full_run_above_its_cap_is_refused(school):
    import_tasks(sums(100))
    with pytest.raises(ValidationError, match="is above the cap"):
        start(0.01, plan="full")
    assert not Run.objects.exists()


def test_the_cap_holds_when_parallel_answers_cost_far_more_than_estimated(school):
    import_tasks(sums(200, max_output_tokens=1000))
    school.scripts["cheap"] = Reply([0.01, *says("1", usage=usage(100, 1000)).parts])
    run = run_to_end(0.05, **CHEAP)
    assert run.status == "capped"
    assert 0.045 < len(school.calls) * 0.0021 == pytest.approx(run.spent / 1e12) and run.spent <= 0.05e12
    assert Score.objects.get(family="cheap").tasks == len(school.calls)


@pytest.mark.parametrize("fault", [Reply([b"{", CUT]), Reply([HANG]), Reply([b"not JSON"])])
def test_a_call_that_may_have_been_billed_unseen_keeps_its_reservation(school, fault):
    apply(providers=[provider(base_url=school.url, timeout_seconds=0.1)])
    import_tasks(sums(50, max_output_tokens=1000))
    school.scripts["cheap"] = fault
    run = run_to_end(0.016, **CHEAP)
    assert len(school.calls) == 5 and 0.015e12 < run.spent <= 0.016e12
    assert not Score.objects.filter(run__gt=0).exists()


def test_a_provider_that_ignores_the_output_limit_is_stopped_and_booked_truly(school):
    apply(providers=[provider(base_url=school.url, run_concurrency=1)])
    import_tasks(sums(50, max_output_tokens=10))
    school.scripts["cheap"] = says("1", usage=usage(100, 5000))
    run = run_to_end(**CHEAP)
    assert (run.calls, run.spent) == (1, 10_100 * 10**6)
    assert "billed more than its output limit" in run.notes[0]


@pytest.mark.parametrize("status", [429, 500, 503, 529])
def test_outages_are_retried_and_are_never_wrong_answers(school, status):
    tries = Counter()

    def flaky(body):
        tries[number_in(body)] += 1
        return error(status) if tries[number_in(body)] < 3 else pupil()(body)

    school.scripts["cheap"] = flaky
    import_tasks(sums(20))
    run = run_to_end(**CHEAP)
    assert (run.calls, run.spent) == (60, 20 * 140 * 10**6)
    assert list(Score.objects.filter(run=run.pk).values_list("quality", "tasks")) == [(1, 20)]


def test_retry_after_holds_back_every_call_to_that_provider(school):
    times = []

    def limited(body):
        times.append(time.monotonic())
        return error(429, headers={"retry-after-ms": "300"}) if len(times) == 1 else pupil(seconds=0.1)(body)

    apply(providers=[provider(base_url=school.url, run_concurrency=2)])
    school.scripts["cheap"] = limited
    import_tasks(sums(4))
    run_to_end(**CHEAP)
    assert times[2] - times[0] >= 0.3


@pytest.mark.parametrize("status", [400, 401, 402, 500])
def test_a_model_that_never_answers_is_stopped_with_no_score_and_the_others_go_on(school, status):
    import_tasks(sums(100))
    school.scripts["tiny"] = error(status, "It quotes What is 1")
    run = run_to_end(plan="full", models=["tiny", "cheap"])
    assert list(Score.objects.filter(run=run.pk).values_list("family", "tasks")) == [("cheap", 100)]
    assert run.status == "incomplete" and run.attempts.filter(family="tiny").count() < 20
    assert f"HTTP {status}" in run.notes[0] and "quotes" not in str(run.notes)
    assert run_to_end(plan="full", models=["tiny"]).status == "failed"


def test_a_model_that_rejects_some_tasks_has_failed_them(school):
    apply(providers=[provider(base_url=school.url, run_concurrency=1)])
    calls = count(1)
    school.scripts["cheap"] = lambda body: error(400) if next(calls) % 4 == 2 else pupil()(body)
    import_tasks(sums(100))
    score = Score.objects.get(run=run_to_end(**CHEAP).pk)
    assert (score.quality, score.tasks, score.tokens["output"]) == (0.75, 100, 20)


def test_a_model_that_never_finishes_one_task_has_failed_it(school):
    apply(providers=[provider(base_url=school.url, run_concurrency=1, timeout_seconds=0.5)])
    school.scripts["cheap"] = lambda body: Reply([HANG]) if body == school.calls[0] else pupil()(body)
    import_tasks(sums(10))
    score = Score.objects.get(run=run_to_end(**CHEAP).pk)
    assert (score.quality, score.tasks) == (0.9, 10)


def test_removing_the_tasks_during_a_run_ends_it_and_keeps_no_answer(school, monkeypatch):
    school.scripts["cheap"] = pupil(seconds=0.1)
    import_tasks(sums(100))
    meanwhile(monkeypatch, lambda: school.calls, lambda: tasks.remove_tasks("test", "sums"))
    run = run_to_end(**CHEAP)
    assert (run.status, run.spent) == ("completed", len(school.calls) * 140 * 10**6)
    assert set(run.attempts.values_list("answer_json", flat=True)) == {""}


def test_a_policys_cost_cap_holds_for_each_call_of_a_run(school):
    apply(policies=[{"name": "thrift", "max_cost_usd": 0.03}])
    school.scripts["dear"] = lambda body: says("1", usage=usage(100, body["max_tokens"]))
    import_tasks(sums(3))
    run = run_to_end(plan="full", models=["dear"])
    assert run.calls >= 3 and max(run.charges.values_list("cost", flat=True)) <= 0.03e12


def test_calls_run_side_by_side_up_to_the_providers_limit(school):
    apply(providers=[provider(base_url=school.url, run_concurrency=3)])
    school.scripts = dict.fromkeys(school.scripts, pupil(seconds=0.02))
    import_tasks(sums(10))
    run_to_end(plan="full")
    assert len(school.connections) == 3


def test_a_model_that_reasons_gets_room_unless_the_task_sets_its_own_limit(school):
    def thinker(body):
        if body["max_tokens"] < 3000:
            return says("", finish_reason="length", usage=usage(100, body["max_tokens"], body["max_tokens"]))
        return says(str(number_in(body) + 1), usage=usage(100, 2510, 2500))

    school.scripts["cheap"] = thinker
    import_tasks(sums(20) + sums(2, "strict", max_output_tokens=50))
    run = run_to_end(**CHEAP)
    scores = {score.task_class: score for score in Score.objects.filter(run=run.pk)}
    assert scores["sums"].quality == 1 and scores["sums"].tokens["reasoning"] == 2500
    assert "cut off at the limit of 50" in run.attempts.filter(task_class="strict").first().explanation


def test_reasoning_that_a_provider_does_not_count_is_told_by_its_unseen_tokens(school):
    school.scripts["cheap"] = lambda body: says(str(number_in(body) + 1), usage=usage(100, 900))
    import_tasks(sums(3))
    assert 890 < Score.objects.get(run=run_to_end(**CHEAP).pk).tokens["reasoning"] < 900


def test_a_whole_request_is_sent_as_it_is_and_only_to_models_that_can_take_it(school):
    apply(models=[model("tiny", 0.1, 0.2, capabilities=["streaming"])])
    request = {
        "messages": [{"role": "system", "content": " Be brief. "}, {"role": "user", "content": "Refund 7"}],
        "tools": [{"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}],
        "temperature": 0.2,
    }
    check = {"kind": "tool_call", "expected": {"name": "refund", "arguments": {"order": 7}}}
    pasted = request | {
        "model": "other",
        "stream": True,
        "n_predict": 30_000,
        "models": ["barred"],
        "max_completion_tokens": 99,
    }
    import_tasks([{"task_class": "tools", "request": pasted, "check": check}])
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}}
    school.scripts["cheap"] = answer(completion(content=None, tool_calls=[call]))
    assert "lacks a capability" in planned(plan="full").notes[0]
    run = run_to_end(plan="full", models=["tiny", "cheap"])
    assert school.calls == [request | {"model": "cheap", "max_tokens": 99}]
    assert run.attempts.get().passed


def test_the_fences_of_a_tasks_agent_apply_and_the_estimate_names_who_gets_tasks(school):
    apply(providers=[provider("abroad", school.url)], models=[model("foreign", provider="abroad")])
    apply(policies=[{"name": "at home", "when": {"agent": "payroll"}, "deny_providers": ["abroad"]}])
    import_tasks(sums(5), agent="payroll")
    import_tasks(sums(5))  # again, with no agent
    assert planned(plan="full").providers == {"local": ["cheap", "dear", "tiny"]}
    run_to_end(plan="full")
    assert "foreign" not in school.called


@pytest.mark.parametrize(
    "change", [{"routing": {"exclude_models": ["cheap"]}}, {"models": [model("cheap", enabled=False)]}]
)
def test_a_fence_raised_during_a_run_stops_that_model(school, monkeypatch, change):
    school.scripts["cheap"] = pupil(seconds=0.05)
    import_tasks(sums(300))
    meanwhile(monkeypatch, lambda: school.calls, lambda: apply(**change))
    run = run_to_end(**CHEAP)
    assert len(school.calls) < 100 and "was stopped in sums" in run.notes[0]


def test_cancelling_keeps_what_was_measured_and_cuts_off_a_hanging_call(school, monkeypatch):
    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0.1)
    calls = count(1)
    school.scripts["cheap"] = lambda body: pupil()(body) if next(calls) <= 10 else Reply([HANG])
    import_tasks(sums(100))
    run = start(**CHEAP)
    meanwhile(monkeypatch, lambda: len(school.calls) == 18, lambda: runs.cancel("test", run))
    assert (finish(run).status, run.calls, run.reserved) == ("cancelled", 18, 0)
    assert Score.objects.get(run=run.pk).tasks == 10
    assert run.spent == run.charges.aggregate(sum=Sum("cost"))["sum"] > 18 * 140 * 10**6


def test_a_queued_run_is_cancelled_at_once(school):
    import_tasks(sums(5))
    run = start(**CHEAP)
    runs.cancel("test", run)
    assert (finish(run).status, school.calls) == ("cancelled", [])


def test_a_worker_that_leaves_hands_the_run_back_and_the_next_repeats_nothing(school, monkeypatch):
    school.scripts["cheap"] = pupil(seconds=0.03)
    import_tasks(sums(100))
    run, leaving = start(**CHEAP), threading.Event()
    meanwhile(monkeypatch, lambda: school.calls, leaving.set)
    lifecycle.execute(run.pk, leaving)
    assert 0 < len(school.calls) < 100 and lifecycle.next_due() == run.pk
    runs.cancel("test", start(**CHEAP))
    assert not Score.objects.filter(run=run.pk).exists()
    apply(models=[model("cheap", 1, 2, family="renamed")])
    assert finish(run).status == "completed"
    assert sorted(map(number_in, school.calls)) == list(range(100))


def test_runs_take_turns_and_a_worker_that_lost_its_lease_makes_no_more_calls(school, monkeypatch):
    school.scripts["cheap"] = pupil(seconds=0.03)
    import_tasks(sums(300))
    first, second = start(**CHEAP), start(**CHEAP)

    def take_over():
        assert lifecycle.claim(second.pk) is None and lifecycle.next_due() is None
        Run.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
        assert lifecycle.claim(first.pk)

    meanwhile(monkeypatch, lambda: school.calls, take_over)
    assert finish(first).status == "running"
    assert len(school.calls) <= first.charges.count() < 100
    assert first.booked == first.charges.aggregate(sum=Sum("cost"))["sum"]


def test_an_answer_that_cannot_be_stored_as_it_is_is_still_graded(school):
    school.scripts["cheap"] = says('{"n": "\\ud800\\u0000"} \0')
    import_tasks(sums(1, check={"kind": "json", "expected": {"n": "x"}}))
    assert run_to_end(**CHEAP).status == "completed"
    assert Attempt.objects.get().passed is False


def test_part_of_the_standard_suite_can_be_run(school):
    school.scripts["cheap"] = says("No idea")
    run = run_to_end(**CHEAP, classes=["Extraction", "coding"], limit=5)
    scores = Score.objects.filter(run=run.pk).values_list(
        "task_class", "source", "suite_version", "tasks", "quality"
    )
    assert sorted(scores) == [(name, "standard", "1.0.0", 5, 0) for name in ("coding", "extraction")]
