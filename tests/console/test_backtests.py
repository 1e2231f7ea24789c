import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from console.accounts.models import Change
from console.actions import backtests
from console.actions.drafts import SettingsEdit
from console.backtests import job
from console.backtests.models import Backtest
from models_registry.models import Model, Revision
from routing import snapshot
from routing.ledger.models import Entry
from routing.models import RoutingSettings
from routing.policies.models import Policy
from tests.support.forms import opened, submit
from tests.support.rig import MOVED


@pytest.fixture
def traffic(rig):
    """Three calls that the router moved from big to small, and one that it left there."""
    for agent in ("faq", "faq", "bot"):
        rig.call("big", routing=MOVED | {"agent": agent})
    rig.call("big")
    rig.refresh()
    return rig


def finish():
    job.work(threading.Event())
    return Backtest.objects.first()


def moves(backtest):
    return {(line.fate.before, line.fate.after): line.sums.calls for line in backtest.report.moves}


def pk_of(key):
    return Model.objects.get(key=key).pk


def stored():
    return snapshot.build(), Revision.current(), Change.objects.count(), Entry.objects.count()


def test_a_backtest_saves_nothing_and_calls_nobody_until_an_admin_saves_it(traffic, admin, upstream):
    before, calls = stored(), len(upstream.calls)
    url = submit(admin, "/routing/", mode="off", backtest="").url
    assert "<progress" in admin.get(url).text
    assert moves(finish()) == {("local/small", "far/big"): 3}
    assert "+$0.00378" in admin.get(url).text
    assert admin.get(url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert (stored(), len(upstream.calls)) == (before, calls)

    assert admin.post(f"{url}save/").url == "/routing/"
    assert RoutingSettings.load().options.mode == "off"
    assert Change.objects.first().differences() == [("mode", "on", "off")]
    assert "already been saved" in admin.post(f"{url}save/", follow=True).text


def test_an_unchanged_form_moves_nothing_though_the_settings_have_changed_since(traffic, admin):
    traffic.apply(routing={"mode": "off"})
    url = submit(admin, "/routing/", backtest="").url
    assert finish().report.calls == 4
    page = admin.get(url).text
    assert "No call would move" in page and "same as what was saved" in page and "/save/" not in page


def test_an_analysts_forms_are_only_ever_backtested(traffic, sign_in):
    analyst = sign_in("analyst")
    before = stored()
    submit(analyst, "/routing/draft/", mode="off")
    url = submit(analyst, "/policies/new/draft/", name="<b>no bots", when_agent="bot", block="<i>No.").url
    assert finish().report.refused.calls == 1
    page = analyst.get(url).text
    assert "&lt;b&gt;no bots" in page and "&lt;i&gt;No." in page and "/save/" not in page
    assert analyst.post(f"{url}save/").status_code == 403
    assert (Backtest.objects.count(), stored()) == (2, before)

    sign_in("client_admin").post(f"{url}save/")
    assert Policy.objects.get().rule.block == "<i>No."


def test_a_policy_is_backtested_when_edited_or_switched(traffic, admin):
    traffic.apply(policies=[{"name": "faq", "when": {"agent": "faq"}, "force_model": "mid"}])
    policy = Policy.objects.get()
    edited = submit(admin, f"/policies/{policy.pk}/", force_model="big", max_cost_usd="0.5", backtest="").url
    assert moves(finish()) == {("local/mid", "far/big"): 2}
    switched = admin.post(f"/policies/{policy.pk}/backtest/", {"disable": policy.pk}).url
    assert moves(finish()) == {("local/mid", "local/small"): 2}
    assert Policy.objects.get().state() == policy.state()

    admin.post(f"{edited}save/")
    admin.post(f"{switched}save/")
    assert (Policy.objects.get().rule.force_model, Policy.objects.get().enabled) == ("big", False)
    Policy.objects.all().delete()
    assert "has been removed" in admin.post(f"{edited}repeat/", follow=True).text


def test_a_model_or_a_selection_is_backtested_and_can_then_be_switched(traffic, admin):
    admin.post("/models/backtest/", {"disable": pk_of("small"), "selected": pk_of("big")})
    assert moves(finish()) == {("local/small", "local/mid"): 3}
    selection = {"bulk": "disable-selected", "selected": [pk_of("small"), pk_of("big")]}
    url = admin.post("/models/backtest/", selection).url
    assert {line.fate.reason for line in finish().report.refusals} == {"model_not_found"}
    admin.post(f"{url}save/")
    assert list(snapshot.build().models) == ["local/mid"]

    admin.post("/models/backtest/", {"enable": pk_of("big")})
    assert finish().report.admitted.calls == 4
    assert "Select the models" in admin.post("/models/backtest/", {"enable": "x"}, follow=True).text


def test_a_draft_is_refused_or_warned_about_as_saving_it_would_be(traffic, admin):
    assert "less than or equal to 1" in submit(admin, "/routing/", default_bar="7", backtest="").text
    assert "No model is named" in submit(admin, "/policies/new/", name="a", force_model="x", backtest="").text
    assert not Backtest.objects.exists()
    url = submit(admin, "/policies/new/", name="a", deny_providers=["local", "far"], backtest="").url
    assert "It leaves no candidate" in admin.get(url).text


def test_a_draft_can_be_taken_up_again_in_its_form(traffic, admin):
    submit(admin, "/routing/", default_bar="0.99", backtest="")
    assert opened(admin, f"/routing/?draft={finish().pk}")["default_bar"] == ["0.99"]
    submit(admin, "/policies/new/", name="a", force_model="mid", backtest="")
    assert opened(admin, f"/policies/new/draft/?draft={finish().pk}")["force_model"] == ["mid"]
    assert (RoutingSettings.load().options.default_bar, Policy.objects.count()) == (0.8, 0)
    assert admin.get("/routing/?draft=x").status_code == 404


def test_an_overtaken_draft_says_so_and_overwrites_nothing(traffic, admin):
    url = submit(admin, "/routing/", mode="off", backtest="").url
    finish()
    traffic.new_key("another")
    assert "have changed since" not in admin.get(url).text
    traffic.apply(routing={"mode": "shadow"})
    assert "have changed since" in admin.get(url).text
    assert "Make the draft again" in admin.post(f"{url}save/", follow=True).text
    assert (RoutingSettings.load().options.mode, Backtest.objects.get().saved_by) == ("shadow", "")


def test_a_draft_outlives_a_change_to_another_setting_and_keeps_it(traffic, admin):
    url = submit(admin, "/routing/", mode="off", backtest="").url
    finish()
    traffic.apply(routing={"default_bar": 0.9})
    admin.post(f"{url}save/")
    options = RoutingSettings.load().options
    assert (options.mode, options.default_bar) == ("off", 0.9)


def test_it_takes_the_latest_calls_of_its_period(traffic, admin, monkeypatch):
    oldest = Entry.objects.order_by("id").first().id
    Entry.objects.filter(id=oldest).update(
        id=f"{int(oldest[:14], 16) - 2 * 86_400 * 10**6:014x}{oldest[14:]}"
    )
    url = submit(admin, "/routing/", mode="off", backtest="").url
    assert finish().calls == 4
    admin.post(f"{url}repeat/", {"days": 1})
    assert finish().calls == 3
    monkeypatch.setattr(job, "MOST_CALLS", 2)
    admin.post(f"{url}repeat/")
    assert moves(finish()) == {("local/small", "far/big"): 1}


def test_several_processes_give_the_same_report_as_one(traffic, monkeypatch):
    backtests.start("test", SettingsEdit({"mode": "off"}))
    alone = finish()
    monkeypatch.setattr(job, "MOST_IN_A_BATCH", 3)
    backtests.start("test", SettingsEdit({"mode": "off"}))
    assert (finish().report, finish().decided) == (alone.report, 4)


def test_a_dead_workers_backtest_starts_again_when_its_lease_ends(traffic):
    backtests.start("test", SettingsEdit({"mode": "off"}))
    job.claim()
    assert finish().status == "running"
    Backtest.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    assert finish().report.moved.calls == 3


def test_a_failure_is_shown(traffic, admin):
    Entry.objects.update(record_json="{")
    url = submit(admin, "/routing/", backtest="").url
    assert finish().status == "failed"
    assert "met an error" in admin.get(url).text


def test_only_the_latest_are_kept(admin, monkeypatch):
    monkeypatch.setattr(backtests, "KEPT", 2)
    pks = [backtests.start("test", SettingsEdit({"mode": "on"})).pk for _ in range(3)]
    finish()
    assert [(each.pk, bytes(each.terms)) for each in Backtest.objects.all()] == [(pks[2], b""), (pks[1], b"")]
    assert "No calls in the last 30 days" in admin.get(f"/routing/backtests/{pks[2]}/").text
