import time
from datetime import timedelta

import msgspec
import pytest
from django.core.exceptions import ValidationError
from django.template.loader import render_to_string
from django.utils import timezone

from benchmark.models import Candidate
from benchmark.releases import is_proven
from benchmark.trends.models import Flag
from console.accounts.models import Change, User
from console.actions import policies, releases
from console.actions.drafts import PolicyEdit
from console.fleet import briefing
from console.fleet.models import DetachedGateway
from models_registry.models import Score, Version
from routing import snapshot
from routing.backtest.comparison import Terms, compare
from routing.ledger import queries
from routing.ledger.models import Entry
from routing.models import Release
from routing.policies.models import Policy
from routing.scoring import decide
from routing.scoring.request import Request, Signal
from routing.scoring.snapshot import Snapshot
from tests.support.actions import apply, import_scores
from tests.support.agents import captured, capturing, replayed
from tests.support.forms import submit
from tests.support.provider import error
from tests.support.rig import decision_of, served
from tests.support.rows import days_ago, model, provider, score

SUPPORT = {"agent": "support"}
TIERS = [model("small", 1, 2, quality_tier=1), model("mid", 2, 4, quality_tier=3, capabilities=[])]
TIERS += [model("big", 10, 20, "far", quality_tier=5), model("peer", 9, 18, "far", quality_tier=5)]


@pytest.fixture
def workspace(db):
    apply(providers=[provider(), provider("far")], models=TIERS, routing={"mode": "on", "default_bar": 0.8})


def decided(name="big", later_days=0, **facts):
    return decide(snapshot.build(), Request(name, **SUPPORT | facts), time.time() + later_days * 86_400)


def test_a_release_moves_calls_explains_them_and_counts_their_saving(rig, admin):
    candidate, before = replayed(), snapshot.build()
    admin.post(f"/agents/releases/from/{candidate.pk}/")
    rig.refresh()
    reply = rig.call("big", routing=SUPPORT)
    shown = rig.record(reply)
    assert (served(reply), shown["rule"], shown["saving_usd"]) == ("mid", "release", 0.00112)
    assert shown["sentence"] == (
        f"The agent support is released to mid, which replay {candidate.replay_id} found safe. "
        "Its backup is big."
    )

    record, sent = (
        queries.find(decision_of(reply)),
        briefing.orders(DetachedGateway(name="eu")).controls.snapshot,
    )
    detached = msgspec.json.decode(msgspec.json.encode(sent), type=Snapshot)
    assert decide(detached, record.request, record.at) == record.decision
    records = Entry.objects.values_list("record_json", flat=True)
    (fate,) = compare(Terms(before, detached, time.time()), records)
    assert fate[:2] == ("far/big", "local/mid")

    admin.post(f"/agents/releases/{Release.objects.get().pk}/undo/")
    rig.refresh()
    assert served(rig.call("big", routing=SUPPORT)) == "big"
    assert [str(each) for each in Change.objects.all()[:2]] == [
        "undid the release of the agent support",
        "released the agent support",
    ]


def test_the_previous_model_takes_over_when_the_new_one_fails_or_is_rejected(rig, upstream):
    releases.make("test", replayed(calls=[captured(requested="auto")]))
    rig.refresh()
    first = rig.call("auto", routing=SUPPORT)
    assert served(rig.call("auto", routing=SUPPORT | {"escalate_from": decision_of(first)})) == "big"
    upstream.scripts["mid"] = error(500)
    assert served(rig.call("auto", routing=SUPPORT)) == "big"
    assert upstream.called == ["mid", "big", "mid", "big"]


@pytest.mark.parametrize(
    ("tables", "facts", "chosen", "reason"),
    [
        ({}, {"task_class": "extraction"}, "local/mid", "released"),
        ({}, {"agent": "other"}, "far/big", "no_task_class"),
        ({}, {"name": "small"}, "local/small", "no_task_class"),
        ({}, {"pin": True}, "far/big", "caller_pin"),
        ({}, {"tool_loop_model": "far/big"}, "far/big", "tool_loop"),
        ({}, {"needs": frozenset(["tools"])}, "far/big", "release_backup"),
        ({}, {"signals": {"local/mid": Signal("down")}}, "far/big", "release_backup"),
        ({}, {"later_days": 91}, "far/big", "no_task_class"),
        ({"routing": {"mode": "off"}}, {}, "far/big", "router_off"),
        ({"routing": {"exclude_models": ["mid"]}}, {}, "far/big", "release_backup"),
        ({"routing": {"exclude_models": ["mid", "big"]}}, {}, None, "no_candidates"),
        (
            {"routing": {"classes": {"sql": {"pin": "small"}}}},
            {"task_class": "sql"},
            "local/small",
            "class_pin",
        ),
        ({"models": [model("mid", enabled=False)]}, {}, "far/big", "release_backup"),
        ({"policies": [{"name": "p", "force_model": "small"}]}, {}, "local/small", "forced_by_policy"),
        ({"policies": [{"name": "p", "deny_providers": ["local"]}]}, {}, "far/big", "release_backup"),
        ({"policies": [{"name": "p", "max_mode": "off"}]}, {}, "far/big", "router_off"),
    ],
)
def test_what_comes_before_a_release(workspace, tables, facts, chosen, reason):
    import_scores(score("small"))
    releases.make("test", replayed())
    if tables:
        apply(**tables)
    decision = decided(**facts)
    assert (decision.chosen, decision.reason) == (chosen, reason)


def test_shadow_only_records_it(workspace):
    releases.make("test", replayed())
    apply(routing={"mode": "shadow"})
    assert (decided().route, decided().shadow.route) == (("far/big",), ("local/mid", "far/big"))


@pytest.mark.parametrize(("age", "chosen"), [(11, "local/mid"), (10, "far/big"), (1, "far/big")])
def test_only_a_score_newer_than_the_replay_overrules_it(workspace, age, chosen):
    releases.make("test", replayed(days_old=10))
    import_scores(score("mid", 0.5, age=age))
    assert decided(task_class="extraction").chosen == chosen


@pytest.mark.parametrize(("later", "chosen"), [(-1, "local/mid"), (1, "far/big")])
def test_so_does_a_later_run_on_the_same_day_whatever_it_is_pooled_with(workspace, later, chosen):
    replayed()
    release = releases.make("test", replayed())
    import_scores(score("mid", 0.5, age=0))
    Score.objects.filter(family="mid").update(run=release.replay + later, measured_since=days_ago(30))
    assert decided(task_class="extraction").chosen == chosen


@pytest.mark.parametrize(("before", "chosen"), [(0.4, "local/mid"), (0.95, "far/big")])
def test_so_does_a_lesser_source_that_refutes_the_score_that_counts(workspace, before, chosen):
    releases.make("test", replayed(days_old=20))
    import_scores(score("mid", age=30, task_set="own"), score("mid", before, age=31), score("mid", 0.4))
    assert decided(task_class="extraction").chosen == chosen


def new_version(age):
    at = timezone.now() - timedelta(age)
    Version.note([Version(model="local/mid", name=name, first_seen=at) for name in ("v1", "v2")])


def fall(age):
    import_scores(score("mid", 0.99, age=30), score("mid", 0.82, age=age))
    assert Flag.objects.filter(standing=True).update(dismissed_by="test")


@pytest.mark.parametrize(
    ("change", "age", "end"),
    [(new_version, 1, "version"), (fall, 1, "flagged"), (new_version, 11, ""), (fall, 11, "")],
)
def test_a_model_that_changes_after_its_replay_is_no_longer_vouched_for(workspace, change, age, end):
    candidate = replayed(days_old=10)
    releases.make("test", candidate)
    change(age)
    releases.end_lapsed()
    release = Release.objects.get()
    assert (release.end, release.lapsed, is_proven("support", "local/mid")) == (end, bool(end), not end)
    with pytest.raises(ValidationError, match="since its replay" if end else "already"):
        releases.make("test", candidate, "Because")


def test_a_wide_margin_needs_a_reason_and_is_on_the_record(workspace, admin):
    wide = replayed(margin=0.5)
    assert not is_proven("support", "local/mid")
    with pytest.raises(ValidationError, match="as wide as 50 points needs a reason"):
        releases.make("test", wide)
    releases.make("test", wide, "Drafts only")
    assert Change.objects.first().after["margin_points"] == 50
    assert "safe, at a margin of 50 points" in admin.get("/agents/").text
    releases.make("test", replayed(margin=0.1))
    assert is_proven("support", "local/mid")


@pytest.mark.parametrize(
    ("event", "end"),
    [
        (lambda: replayed(verdict="unknown"), ""),
        (lambda: replayed("local/small", "worse"), ""),
        (lambda: replayed(verdict="worse"), "overturned"),
        (lambda: Candidate.objects.update(verdict="unknown"), "overturned"),
        (lambda: Release.objects.update(measured_at=timezone.now() - timedelta(90)), "stale"),
    ],
)
def test_a_release_lapses_with_its_evidence(workspace, admin, event, end):
    releases.make("test", replayed())
    event()
    releases.end_lapsed()
    assert Release.objects.get().end == end
    assert decided().chosen == ("far/big" if end else "local/mid")
    assert ("Lapsed" in admin.get("/agents/").text) == bool(end) == bool([*releases.notices(14)])


def test_undoing_a_second_release_brings_back_the_first(workspace):
    call = captured()
    releases.make("test", replayed())
    second = releases.make("test", replayed("local/small", recorded="local/mid", calls=[call]))
    assert decided().route == ("local/small", "local/mid", "far/big")
    releases.undo("test", second)
    assert decided().route == ("local/mid", "far/big")
    with pytest.raises(ValidationError, match="already ended"):
        releases.undo("test", second)


def test_releasing_the_same_model_again_renews_it_for_the_same_calls(workspace):
    releases.make("test", replayed(days_old=80, calls=[captured(requested="auto")]))
    renewed = releases.make("test", replayed())
    assert decided("auto", later_days=30).route == ("local/mid", "far/big")
    releases.undo("test", renewed)
    assert decided().chosen == "far/big"


def test_an_old_or_overruled_report_releases_nothing(workspace):
    overruled = replayed()
    replayed(verdict="worse")
    replayed()
    for candidate, why in (
        (overruled, "since found mid worse"),
        (replayed("far/peer", days_old=91), "too old"),
    ):
        with pytest.raises(ValidationError, match=why):
            releases.make("test", candidate, "Because")


@pytest.mark.parametrize("verdict", ["unknown", "worse"])
def test_another_tier_without_a_safe_verdict_needs_a_reason(workspace, admin, rf, verdict):
    candidate = replayed(verdict=verdict)
    request = rf.get("/")
    request.user = User.objects.get()
    control = render_to_string(
        "releases/control.html", {"replay": candidate.replay, "candidate": candidate}, request
    )
    assert 'name="reason"' in control
    url = f"/agents/releases/from/{candidate.pk}/"
    assert "needs a reason" in admin.post(url, {"reason": " "}, follow=True).text
    admin.post(url, {"reason": "The budget is spent"})
    releases.end_lapsed()
    assert Change.objects.first().after["reason"] == "The budget is spent"
    assert "did not find it safe" in decided().sentence


def test_the_same_tier_needs_no_reason(workspace):
    releases.make("test", replayed("far/peer", "unknown"))
    assert decided().chosen == "far/peer"


@pytest.fixture
def agent_on_big(rig):
    rig.apply(models=TIERS)
    rig.call("big", key=rig.new_key("bot", agent="support"))
    rig.refresh()


@pytest.mark.parametrize("when", [{"when_agent": "support"}, {"when_key": "bot"}])
def test_a_policy_that_moves_an_agent_needs_a_reason_too(agent_on_big, admin, when):
    fields = {"name": "cheap", "force_model": "small", **when}
    assert "from big (tier 5) to small (tier 1)" in submit(admin, "/policies/new/", **fields).text
    assert not Policy.objects.exists()
    submit(admin, "/policies/new/", reason="An outage", **fields)
    change = Change.objects.first()
    assert (str(change), change.after["reason"]) == ("moved the agent support", "An outage")


def test_switching_reordering_and_drafts_are_no_way_round(agent_on_big, admin):
    cheap = {"when": SUPPORT, "force_model": "small"}
    apply(policies=[{"name": "idle", "enabled": False, **cheap}])
    assert (
        "Give the policy a reason"
        in admin.post("/policies/", {"enable": Policy.objects.get().pk}, follow=True).text
    )
    with pytest.raises(ValidationError, match="reason"):
        PolicyEdit(None, "draft", cheap).apply("test")
    apply(
        policies=[{"name": "idle", "enabled": True}, {"name": "last", "when": SUPPORT, "force_model": "peer"}]
    )
    with pytest.raises(ValidationError, match="reason"):
        policies.move("test", Policy.objects.get(name="last"), -1)


def test_a_file_needs_a_reason_or_a_safe_verdict_once_the_agent_is_captured(agent_on_big):
    def force(name):
        return apply(policies=[{"name": "cheap", "when": SUPPORT, "force_model": name}])[0]

    assert "None was given" in force("mid")[-1].after["reason"]
    capturing()
    with pytest.raises(ValidationError, match="reason"):
        force("small")
    replayed("local/small")
    assert [str(change) for change in force("small")] == ["changed policy cheap"]
