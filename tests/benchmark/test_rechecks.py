"""Replays of an agent that has been released, and of a model that changes."""

from collections import Counter

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from console.actions import attention, releases
from console.actions.remeasuring import take_turn
from models_registry.models import Version
from routing.models import CapturedCall, Release
from tests.benchmark.test_remeasuring import allow, scored
from tests.support.agents import replayed
from tests.support.bench import finish, import_tasks, number_in, pupil, run_to_end, says, sums
from tests.support.provider import error
from tests.support.replays import planned, record_sums, replay


def sighted(name):
    Version.note([Version(model="local/cheap", name=name, first_seen=timezone.now())])


def answering_as(name):
    return lambda body: says(str(number_in(body) + 1), model=name(body))


@pytest.fixture
def released(school):
    releases.make("test", replayed("local/cheap", recorded="local/dear", days_old=80))
    return school


def served_by_cheap(count, **how):
    record_sums(count, requested="dear", **how)
    CapturedCall.objects.update(model="local/cheap", cost=140 * 10**6)


def test_a_release_is_renewed_on_the_calls_that_its_model_served(released):
    served_by_cheap(36)
    import_tasks(sums(2, start=100, agent="support"))
    assert planned(judge="none").cost < planned(["cheap", "tiny"], judge="none").cost
    [report] = replay(judge="none", margin=9)
    assert Counter(released.called) == {"dear": 38, "cheap": 2}
    assert (report.candidate.verdict, report.record.ties) == ("safe", 38)
    assert set(report.candidate.steps.filter(captured=True).values_list("saving", flat=True)) == {
        1260 * 10**6
    }
    renewed = releases.make("test", report.candidate)
    assert (renewed.previous, renewed.moves, renewed.replay) == (
        "local/dear",
        ["local/dear"],
        report.replay.pk,
    )


def test_a_recheck_that_finds_it_worse_ends_the_release_and_all_face_the_same_stand_in(released):
    served_by_cheap(10, answer=lambda number: "Rubbish")
    released.scripts["tiny"] = released.scripts["dear"]
    cheap, tiny = replay(["cheap", "tiny"], judge="none")
    assert (cheap.record.losses, tiny.record.ties, released.called.count("dear")) == (10, 10, 10)
    releases.end_lapsed()
    assert Release.objects.get().end == "overturned" and planned().order.recorded == "local/dear"


def test_the_recorded_model_can_be_named(school):
    served_by_cheap(2)
    assert "name another" in planned().refusal and not planned(recorded="dear").refusal
    import_tasks(sums(2, start=100, agent="support"))
    assert (
        "In 2 calls, the recorded answer is that of local/cheap." in planned(["tiny"], recorded="dear").notes
    )


def test_an_older_versions_answers_do_not_vouch_for_a_new_one(released):
    sighted("v1")
    served_by_cheap(10)
    sighted("v2")
    released.scripts["cheap"] = says("Rubbish")
    assert replay(judge="none")[0].record.losses == 10


def test_a_version_first_met_in_a_replay_does_not_lapse_its_release(school):
    sighted("v1")
    record_sums(3)
    school.scripts["cheap"] = answering_as(lambda body: "v2")
    releases.make("test", replay()[0].candidate, "Because")
    sighted("v2")
    releases.end_lapsed()
    assert Release.objects.get().end == ""


def test_a_replay_during_which_the_version_changed_releases_nothing(school):
    record_sums(2)
    school.scripts["cheap"] = answering_as(lambda body: f"v{number_in(body)}")
    with pytest.raises(ValidationError, match="new version"):
        releases.make("test", replay()[0].candidate, "Because")


def test_a_replay_does_not_hide_a_failed_remeasurement(school):
    import_tasks(sums(20))
    scored(85, cheap=0.96)
    allow(on_new_model=False)
    school.scripts["cheap"] = error(401)
    finish(take_turn())
    school.scripts["cheap"] = pupil()
    record_sums(2)
    replay()
    assert "failed" in next(attention.remeasurement_in_trouble()).text
    run_to_end(plan="full", models=["cheap"])
    assert not list(attention.remeasurement_in_trouble())
