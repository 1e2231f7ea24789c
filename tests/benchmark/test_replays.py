import json
import random
import threading
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest
from django.core import serializers
from django.core.exceptions import ValidationError
from django.db.models import Sum
from django.utils import timezone

from benchmark.models import Attempt, Candidate, Charge, Replay, Run, Step, StepText
from benchmark.runs import lifecycle
from console.accounts.models import Change
from console.actions import captures, runs, tasks
from models_registry.models import Score
from routing.models import Capture, CapturedCall
from tests.benchmark.test_runs import meanwhile
from tests.support.actions import apply
from tests.support.bench import finish, import_tasks, number_in, pupil, says, sums
from tests.support.provider import HANG, Reply, answer, completion, error
from tests.support.replays import (
    asking,
    calling,
    planned,
    prefers,
    record,
    record_sums,
    replay,
    reports,
    start,
)
from tests.support.rows import model, provider

LOOK_UP = {"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}


def passing(share, seed):
    known = set(random.Random(seed).sample(range(300), round(300 * share)))
    return lambda number: str(number + 1) if number in known else f"No idea, says {seed}"


def wordy(body):
    return says(f"I make it {number_in(body) + 1}")


def test_on_exact_checks_an_equal_model_is_safe_and_one_ten_points_worse_is_not(school):
    record_sums(300, passing(0.85, "dear"))
    import_tasks(sums(300, agent="support"))
    for key, knows in {"cheap": passing(0.85, "cheap"), "tiny": passing(0.75, "tiny")}.items():
        school.scripts[key] = lambda body, knows=knows: says(knows(number_in(body)))
    scores = Score.objects.count()
    equal, worse = replay(["cheap", "tiny"], margin=9)
    assert [each.candidate.verdict for each in (equal, worse)] == ["safe", "worse"]
    assert [each.finding.interval.difference for each in (equal, worse)] == pytest.approx([0, -0.1])
    assert (equal.finding.conversations, sum(equal.record), list(equal.by_scorer)) == (300, 300, ["golden"])
    assert Counter(school.called) == {"cheap": 300, "tiny": 300}
    run = Run.objects.get()
    assert run.spent == run.charges.aggregate(sum=Sum("cost"))["sum"] == 300 * (140 + 14) * 10**6
    assert (run.status, Score.objects.count(), Attempt.objects.count()) == ("completed", scores, 0)
    assert Candidate.latest("support", "local/cheap").measured_at == run.ended_at


def test_each_step_gets_its_recorded_history_whatever_the_candidate_did_before(school):
    first = asking(1) | {"tools": [LOOK_UP], "max_tokens": 50}
    history = [{"role": "assistant", **calling("look_up", id=1)}]
    history += [{"role": "tool", "tool_call_id": "call_1", "content": "2"}]
    second = first | {"messages": first["messages"] + history}
    record(first | {"web_search_options": {}}, calling("look_up", id=1), "one")
    record(second, "2", "one")
    record(asking(2) | {"tools": [{"type": "code_interpreter"}]}, "3", "two")
    astray = answer(completion(**calling("wipe_disk")))
    school.scripts["cheap"] = lambda body: says("2") if len(body["messages"]) > 1 else astray
    assert "a provider might execute" in planned().notes[0]
    [report] = replay()
    sent = sorted(school.calls, key=lambda body: len(body["messages"]))
    assert sent == [each | {"model": "cheap"} for each in (first, second)]
    assert report.by_scorer == {"tools": (0, 0, 1), "comparison": (0, 1, 0)}
    assert (report.finding.conversations, report.finding.interval.difference) == (1, -0.5)
    assert "1 with a tool that a provider might execute" in report.sentence


def test_the_judge_sees_both_answers_in_a_random_order_and_only_where_they_differ(school):
    record_sums(30)
    school.scripts["cheap"] = lambda body: wordy(body) if number_in(body) < 24 else pupil()(body)
    school.scripts["dear"] = prefers(lambda text: -len(text))
    [report] = replay()
    cases = [json.loads(body["messages"][1]["content"]) for body in school.calls if body["model"] == "dear"]
    assert len(cases) == 24 and {"make" in case["answer_a"] for case in cases} == {True, False}
    assert "cheap" not in str(cases)
    assert report.by_scorer == {"comparison": (0, 6, 0), "judge": (0, 0, 24)}
    assert report.candidate.verdict == "worse" and "on the judge's word" in report.sentence


def test_a_golden_task_with_no_captured_call_is_put_to_the_recorded_model_once(school):
    later = [
        *asking(0)["messages"],
        {"role": "assistant", "content": "1"},
        {"role": "user", "content": "Sure?"},
    ]
    follow_up = sums(1, agent="support")[0] | {
        "id": "again",
        "instruction": "",
        "request": {"messages": later},
    }
    import_tasks([*sums(5, agent="support"), follow_up, *sums(5, start=10)])
    with pytest.raises(ValidationError, match="name the model that the agent uses"):
        planned()
    report, _ = replay(["cheap", "tiny"], recorded="dear")
    assert Counter(school.called) == {"dear": 6, "cheap": 6, "tiny": 6}
    assert (report.finding.conversations, report.monthly_saving) == (5, None)
    tasks.remove_tasks("test", "sums")
    assert not StepText.objects.exists() and reports(Run.objects.get())[0].record == report.record


@pytest.mark.parametrize("when", [{"agent": "support"}, {"key": "app"}, {"env": "prod"}])
def test_the_fences_of_the_captured_call_hold_for_candidates_and_the_judge(school, when):
    record_sums(3, key="app", env="prod")
    apply(
        providers=[provider("far", school.url)],
        models=[model("abroad", provider="far", quality_tier=5)],
        policies=[{"name": "home", "when": when, "deny_providers": ["far"]}],
    )
    assert "policy denies" in planned(["abroad"]).refusal
    assert "may not be given enough" in planned(judge="abroad").refusal
    assert planned(["cheap", "abroad"]).providers == {"local": ["cheap", "dear (as judge)"]}
    _, fenced = replay(["cheap", "abroad"])
    assert "100% of the steps were skipped: 3 barred by a fence" in fenced.sentence
    assert (fenced.skipped, fenced.candidate.verdict, set(school.called)) == (3, "unknown", {"cheap"})


def test_a_fence_raised_after_the_start_holds(school):
    record_sums(3)
    run = start()
    apply(routing={"exclude_models": ["cheap"]})
    assert (finish(run).status, school.calls) == ("failed", [])
    assert "is excluded" in run.notes[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"cap": 0.00001}, "above the cap"),
        ({"models": ["dear"]}, "is the recorded model"),
        ({"models": ["nobody"]}, "No enabled model"),
        ({"margin": float("nan")}, "points"),
        ({"recorded": "tiny"}, "served none"),
        ({"judge": "none", "checks": {"kind": "rubric", "expected": "Kind."}}, "needs a judge"),
    ],
)
def test_a_replay_that_cannot_work_is_refused(school, options, said):
    record_sums(3)
    with pytest.raises(ValidationError, match=said):
        start(**options)
    assert not Run.objects.exists()


def test_a_limit_takes_whole_conversations_and_the_same_ones(school):
    for number in range(12):
        record(asking(number), "No idea", number // 3)
    items = planned(limit=2).work.items
    assert len(items) == 6 and items == planned(limit=2).work.items


def test_the_cap_holds_and_the_steps_that_it_cut_off_are_unscored(school):
    for number in range(40):
        record(asking(number) | {"max_tokens": 500}, str(number + 1), number // 4)
    usage = {"prompt_tokens": 100, "completion_tokens": 500}
    school.scripts["cheap"] = lambda body: says(str(number_in(body) + 1), usage=usage)
    run = finish(start(cap=0.021, judge="none"))
    assert (run.status, run.calls) == ("capped", 18) and run.spent <= run.order.cap
    [report] = reports(run)
    assert (report.finding.conversations, report.record.ties, report.unscored) == (5, 18, 2)


def test_a_worker_that_takes_over_pays_for_no_answer_twice(school, monkeypatch):
    record_sums(30)
    judge = prefers(len)
    school.scripts |= {"cheap": wordy, "dear": Reply([HANG])}
    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0.02)
    run, leaving = start(), threading.Event()
    meanwhile(monkeypatch, lambda: school.called.count("dear") == 8, leaving.set)
    lifecycle.execute(run.pk, leaving)
    assert Step.objects.filter(state="awaiting_judge").count() == 8 and reports(run) == []
    school.scripts["dear"] = judge
    assert (finish(run).status, reports(run)[0].record.wins) == ("completed", 30)
    assert school.called.count("cheap") == 30


def test_stopping_does_not_drop_the_calls_that_hang(school, monkeypatch):
    record_sums(30)
    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0.02)
    calls = count(1)
    school.scripts["cheap"] = lambda body: pupil()(body) if next(calls) <= 10 else Reply([HANG])
    run = start(margin=30)
    meanwhile(monkeypatch, lambda: len(school.calls) == 18, lambda: runs.cancel("test", run))
    [report] = reports(finish(run))
    assert (run.status, report.finding.conversations, report.unscored) == ("cancelled", 18, 8)
    assert report.candidate.verdict == "unknown"


@pytest.mark.parametrize(("too_long", "verdict", "share"), [(2, "safe", "28%"), (3, "unknown", "32%")])
def test_no_model_is_safe_that_skipped_over_a_tenth_of_what_was_not_deleted(school, too_long, verdict, share):
    calls, overflow = record_sums(25), error(400, "This model's maximum context length is 4096 tokens")
    school.scripts["cheap"] = lambda body: overflow if number_in(body) < too_long else pupil(100)(body)
    run = start(margin=30)
    CapturedCall.objects.filter(pk__in=[call.pk for call in calls[20:]]).delete()
    [report] = reports(finish(run))
    assert report.candidate.verdict == verdict
    assert f"{share} of the steps were skipped: 5 deleted, {too_long} too long" in report.sentence


def test_the_agents_rubric_is_applied_to_golden_steps_and_priced(school):
    record_sums(3)
    import_tasks(
        [each | {"check": each["check"] | {"kind": "contains"}} for each in sums(3, agent="support")]
    )
    school.scripts |= {"cheap": wordy, "dear": prefers(str.isdigit)}
    rubric = {"kind": "rubric", "expected": "It is brief."}
    assert planned(checks=rubric).judging > planned().judging == 0
    assert replay(checks=rubric)[0].by_scorer == {"judge": (0, 0, 3)}


def test_a_rejected_request_is_a_loss_but_an_outage_or_a_muddled_judge_is_not(school):
    record_sums(30)
    school.scripts = {"cheap": error(400), "tiny": error(401), "dear": says("Both are lovely.")}
    rejecting, down = replay(["cheap", "tiny"])
    assert (rejecting.record.losses, rejecting.candidate.verdict) == (30, "worse")
    assert (sum(down.record), down.candidate.verdict) == (0, "unknown") and down.unscored < 30
    school.scripts["cheap"] = wordy
    run = finish(start())
    assert run.status == "failed" and "gave no clear verdict" in run.notes[0]
    assert Candidate.latest("support", "local/cheap") == rejecting.candidate


def test_answers_are_stored_encrypted_and_go_with_their_calls_but_the_figures_stay(school, caplog):
    record_sums(30, lambda number: f"The secret is {number}")
    school.scripts["cheap"] = says("Another secret")
    [before] = replay(judge="none")
    tables = (Run, Replay, Candidate, Step, StepText, Charge, Change)
    stored = serializers.serialize("json", [row for table in tables for row in table.objects.all()])
    assert "secret" not in stored + caplog.text and len(before.regressions) == 30
    CapturedCall.objects.filter(conversation="0").update(at=timezone.now() - timedelta(31))
    assert len(reports(Run.objects.get())[0].regressions) == 29
    captures.clear("test", Capture.objects.get())
    [after] = reports(Run.objects.get())
    assert not StepText.objects.exists() and after.regressions == []
    assert (after.candidate.verdict, after.finding.interval) == ("worse", before.finding.interval)


def test_a_call_deleted_since_the_estimate_is_skipped(school):
    first, _ = record_sums(2)
    estimate = planned()
    captures.erase_conversation("test", first)
    [report] = reports(finish(runs.start("test", estimate)))
    assert (report.skipped, report.record.ties, school.called) == (1, 1, ["cheap"])


def test_calls_deleted_during_a_replay_are_not_sent_and_leave_no_answer(school, monkeypatch):
    record_sums(30)
    deleted = threading.Event()
    school.scripts["cheap"] = lambda body: replace(wordy(body), parts=[deleted, *wordy(body).parts])

    def delete():
        captures.clear("test", Capture.objects.get())
        deleted.set()

    meanwhile(monkeypatch, lambda: len(school.calls) == 8, delete)
    run = finish(start())
    assert school.called == ["cheap"] * 8
    assert not StepText.objects.exists() and not run.is_open
