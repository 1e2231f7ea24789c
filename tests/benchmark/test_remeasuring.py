from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from benchmark.models import Attempt, Run
from benchmark.runs import lifecycle
from benchmark.trends import planning, triggers
from benchmark.trends.allowance import Allowance
from benchmark.trends.flags import open_flags
from benchmark.trends.models import Trigger
from benchmark.trends.watch import Watch
from console.accounts.models import Change
from console.actions import remeasuring
from console.actions.remeasuring import take_turn
from models_registry.models import Score, Version
from models_registry.money import to_usd
from tests.support.actions import apply, import_scores
from tests.support.bench import (
    finish,
    import_tasks,
    judge,
    number_in,
    pupil,
    reason_for,
    run_to_end,
    says,
    sums,
)
from tests.support.rig import served
from tests.support.rows import model, score


def allow(usd=1, **options):
    apply(routing={"remeasure": {"monthly_usd": usd, "tasks": 20} | options})


def scored(age, **qualities):
    own = {"age": age, "task_class": "sums", "task_set": "own"}
    import_scores(*(score(family, quality, **own) for family, quality in qualities.items()))


def reasons(run):
    return sorted((each.cause, each.family) for each in run.renewal.triggers.all())


@pytest.fixture
def watched(school):
    """A scheduler has already seen the three models."""
    import_tasks(sums(20))
    assert take_turn() is None
    return school


def test_a_provider_changes_a_model_and_the_router_finds_out_by_itself(rig, upstream, admin):
    def answering_as(version, percent):
        def reply(body):
            number = number_in(body)
            return says(str(number + 1) if number * 37 % 100 < percent else "No idea", model=version)

        return reply

    def call():
        rig.refresh()
        reply = rig.call("big", "What is 1 + 1?", routing={"task_class": "sums"})
        rig.refresh()
        return served(reply)

    rig.apply(
        routing={"mode": "on", "default_bar": 0.7, "remeasure": {"monthly_usd": 1, "on_new_model": False}}
    )
    Score.objects.all().delete()
    import_tasks(sums(150))
    upstream.scripts["small"] = answering_as("small-0101", 85)
    run_to_end(plan="full", models=["small"])
    assert call() == "small" and take_turn() is None

    upstream.scripts["small"] = answering_as("small-0202", 68)
    call()
    run = finish(take_turn())
    assert (run.status, run.attempts.count(), reasons(run)) == ("completed", 150, [("version", "small")])
    assert [flag.kind for flag in open_flags()] == ["worse"]
    assert call() == "big" and take_turn() is None
    assert "small has become worse in sums" in admin.get("/").text
    assert "New version" in admin.get("/runs/").text
    assert "began to answer as “small-0202”" in admin.get(f"/runs/{run.pk}/").text
    assert "small-0202" in admin.get("/api/v1/benchmark").json()["runs"][0]["why"][0]


def test_nothing_runs_without_a_cap_and_what_changed_meanwhile_is_let_go(watched, admin):
    scored(1, cheap=0.96)
    apply(models=[model("new")])
    assert take_turn() is None
    form = {"monthly_usd": "5", "every_days": 30, "days_before_stale": 7, "tasks": 20, "on_new_model": "on"}
    form["version"] = admin.get("/trends/remeasurement/settings/").context["form"]["version"].value()
    assert 'class="error"' in admin.post("/trends/remeasurement/settings/", form | {"monthly_usd": -1}).text
    admin.post("/trends/remeasurement/settings/", form)
    assert Change.objects.first().after["remeasure.monthly_usd"] == 5
    assert take_turn() is None


def test_reasons_merge_into_one_run_and_none_arises_twice(watched):
    scored(85, cheap=0.96, tiny=0.3)
    allow()
    apply(models=[model("new")])
    run = take_turn()
    assert reasons(run) == [
        ("enabled", "new"),
        ("schedule", "cheap"),
        ("schedule", "tiny"),
        ("stale", "cheap"),
    ]
    assert take_turn() is None
    lifecycle.cancel(run.pk)
    assert take_turn() is None and Trigger.objects.count() == 4


def test_a_renewal_asks_again_and_a_proof_that_it_loses_is_made_good(watched):
    import_tasks(sums(80, start=20))
    run_to_end(plan="full", models=["cheap"], limit=20)
    Attempt.objects.update(at=F("at") - timedelta(40))
    Score.objects.update(measured_on=timezone.now().date() - timedelta(40))
    allow()
    assert finish(take_turn()).calls == 20
    assert Score.objects.last().measured_since is None and reason_for("local/cheap") == "unproven"
    assert reasons(finish(take_turn())) == [("unproven", "cheap")]
    assert reason_for("local/cheap") is None and take_turn() is None


def test_a_run_by_hand_or_a_newer_score_settles_what_was_waiting(watched):
    scored(40, cheap=0.96)
    allow(0)
    apply(models=[model("new")])
    assert take_turn() is None and Trigger.objects.filter(waiting=True).count() == 2
    scored(1, cheap=0.96)
    run_to_end(plan="full", models=["new"])
    allow()
    assert take_turn() is None and not Trigger.objects.filter(waiting=True).exists()


@pytest.mark.parametrize(
    ("change", "measured"),
    [
        (model("dear", 0.5, 1), "dear"),
        (model("cheap", 20, 40), "dear"),
        (model("dear", 5, 10), None),
        (model("cheap", 0.5, 1), None),
        (model("tiny", 0.01, 0.02), None),
    ],
)
def test_a_price_change_counts_only_if_it_could_alter_the_choice(watched, change, measured):
    scored(1, cheap=0.96, tiny=0.3)
    allow()
    apply(models=[change])
    run = take_turn()
    assert (run and reasons(run)) == (measured and [("price", measured)])


def test_a_fenced_model_is_not_asked_and_a_lone_one_does_not_judge_itself(watched):
    import_tasks(sums(20, "essays", check={"kind": "rubric", "expected": "It is right."}))
    import_scores(*(score(name, age=40, task_class="essays", task_set="own") for name in ("cheap", "tiny")))
    watched.scripts["dear"] = judge()
    apply(routing={"exclude_models": ["tiny"]})
    allow()
    order = take_turn().order
    assert (order.models, order.judge) == (["local/cheap"], "local/dear")


def test_what_does_not_fit_the_cap_waits_whole_and_says_so(watched, admin):
    scored(40, cheap=0.96, dear=0.99)
    allow(0.008)
    assert reasons(finish(take_turn())) == [("schedule", "cheap")]
    Trigger.objects.filter(cause="unproven").delete()
    apply(routing={"default_bar": 0.5})
    assert take_turn() is None and "dear" not in watched.called
    assert "does not fit what is left" in admin.get("/").text
    assert "It needs $" in admin.get("/trends/remeasurement/").text
    allow(1)
    assert reasons(take_turn()) == [("schedule", "dear")]


def test_the_cap_holds_where_the_estimate_was_too_low(watched):
    usage = {"prompt_tokens": 100, "completion_tokens": 1900}
    watched.scripts = dict.fromkeys(watched.scripts, says("No idea", usage=usage))
    scored(40, cheap=0.96)
    allow(0.02)
    assert finish(take_turn()).status == "capped"
    for key in ("new", "newer", "newest"):
        watched.scripts[key] = watched.scripts["cheap"]
        apply(models=[model(key, 0.1, 0.2)])
        if run := take_turn():
            finish(run)
    assert Run.objects.count() > 1
    assert 0.019 < to_usd(sum(run.booked for run in Run.objects.all())) <= 0.02


def test_a_killed_runs_reservations_count_and_so_does_a_run_from_last_month(watched):
    scored(40, cheap=0.96)
    allow()
    run = take_turn()
    last_month = timezone.now() - timedelta(32)
    Run.objects.update(status="running", created_at=last_month, lease_until=last_month, booked=7, reserved=4)
    assert Allowance.now().left == 0
    lifecycle.cancel(run.pk)
    assert Allowance.now() == (10**12, 7, 0)
    Run.objects.update(ended_at=last_month)
    assert Allowance.now().spent == 0


@pytest.mark.parametrize("usd", [0.5, ""])
def test_lowering_or_removing_the_cap_stops_the_open_run(watched, usd, django_capture_on_commit_callbacks):
    scored(40, cheap=0.96)
    allow()
    run = take_turn()
    with django_capture_on_commit_callbacks(execute=True):
        allow(usd)
    assert (finish(run).status, watched.calls) == ("cancelled", [])


def test_of_two_schedulers_that_planned_at_once_only_one_starts_a_run(watched):
    scored(40, cheap=0.96)
    allow()
    apply(models=[model("new")])
    watches = Watch(), Watch()
    for watch in watches:
        triggers.look(watch)
    first, second = (planning.next_run(watch, Allowance.now()) for watch in watches)
    lifecycle.cancel(remeasuring.start(first, None).pk)
    with pytest.raises(IntegrityError):
        remeasuring.start(second, None)
    assert (Run.objects.count(), Trigger.objects.count()) == (1, 2)


def test_a_server_that_names_something_new_in_every_answer_cannot_fill_the_table(db):
    for number in range(9):
        Version.note([Version(model="local/odd", name=f"id-{number}", first_seen=timezone.now())])
    assert Version.objects.count() == 5


def test_a_version_that_a_small_run_meets_brings_a_whole_one(watched):
    run_to_end(plan="full", models=["cheap"])
    allow()
    watched.scripts["cheap"] = says("No idea", model="cheap-v2")
    run_to_end(plan="full", models=["cheap"], limit=2)
    watched.scripts["cheap"] = pupil()
    assert reasons(take_turn()) == [("version", "cheap")]
