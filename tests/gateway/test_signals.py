import time
from datetime import datetime, timedelta
from email.utils import formatdate

import pytest
from django.utils import timezone

from console.accounts.models import Change
from models_registry.models import Check, Provider
from routing.execution.cooldowns import Cooldowns
from routing.ledger.models import DAY, ModelDay
from routing.ledger.rollups import floored
from tests.support.forms import submit
from tests.support.install import eventually
from tests.support.provider import HANG, Reply, error
from tests.support.rig import MOVED, served


def signals(rig):
    rig.refresh()
    return {row["model"]: row for row in rig.api("/routing/signals").json()["models"]}


def history(key, answers, failures=0, log_pace=0, days_ago=0):
    start = floored(time.time(), DAY) - days_ago * DAY
    measures = {"answers": answers, "failures": failures, "log_pace": log_pace * answers, "cooling_until": 0}
    ModelDay.objects.create(start=start, model=key, **measures)


def take_down(name):
    for _ in range(2):
        Check.objects.create(provider=Provider.objects.get(name=name), error="It failed.", answered=False)


def cooling_for(rig):
    return datetime.fromisoformat(signals(rig)["small"]["cooling_until"]) - timezone.now()


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, lambda: {}, 15),
        (429, lambda: {"Retry-After": "120"}, 120),
        (429, lambda: {"Retry-After-Ms": "90000"}, 90),
        (429, lambda: {"Retry-After": "1e9"}, 3600),
        (503, lambda: {"Retry-After": formatdate(time.time() + 200, usegmt=True)}, 200),
    ],
)
def test_a_cooldown_honours_retry_after_and_then_ends(rig, upstream, monkeypatch, status, headers, seconds):
    upstream.scripts["small"] = error(status, headers=headers())
    rig.call()
    upstream.reset()
    weighted, by_evidence = rig.call(), rig.call("big", routing=MOVED)
    reasons = [
        next(row["reason"] for row in rig.record(each)["candidates"] if row["model"] == "small")
        for each in (weighted, by_evidence)
    ]
    assert (upstream.called, reasons) == (["mid", "mid"], ["cooling", "unavailable"])
    assert cooling_for(rig).total_seconds() == pytest.approx(seconds - 5, abs=5)
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + seconds + 1)
    assert served(rig.call()) == "small"


def test_of_two_cooldowns_the_later_deadline_holds_in_every_process(rig, upstream):
    for seconds in ("100", "600", "0.001"):
        upstream.scripts["small"] = error(429, headers={"Retry-After": seconds})
        rig.call("small")
    upstream.reset()
    assert served(rig.call()) == "mid"
    assert cooling_for(rig) > timedelta(seconds=500)
    rig.services.cooldowns = Cooldowns()
    assert served(rig.call()) == "mid"
    check = rig.api("/routing/check", {"model": "auto", "messages": [{"role": "user", "content": "Hi"}]})
    assert check.json()["chosen"] == "mid"


def test_cooldowns_never_empty_the_field(rig, upstream):
    upstream.scripts = dict.fromkeys(("small", "mid", "big"), error(429))
    assert rig.call().status_code == 429
    upstream.reset()
    responses = rig.call(), rig.call(routing=MOVED), rig.call("big", routing=MOVED)
    assert [served(each) for each in responses] == ["small", "small", "big"]
    assert rig.record(responses[0])["candidates"][0]["reason"] == "cooldown_suppressed"
    assert "is down or cooling off" in rig.record(responses[2])["sentence"]


def test_a_caller_who_gives_up_or_sends_bad_requests_costs_a_model_nothing(rig, upstream):
    history("local/small", 100)
    too_large = error(429, "Request too large for small on tokens per min")
    for reply in [
        error(400),
        error(400, code="context_length_exceeded"),
        error(403),
        too_large,
        too_large,
    ] * 6:
        upstream.scripts["small"] = reply
        rig.call("small")
    upstream.scripts["small"] = Reply([HANG])
    leavers = [rig.begin("small") for _ in range(25)]
    eventually(lambda: len(upstream.calls) == 55)
    for each in leavers:
        each.cancel()
    eventually(lambda: rig.refresh() or rig.api("/routing").json()["totals"]["decisions"] == 55)
    small = signals(rig)["small"]
    assert (small["samples"], small["penalty"], small["cooling_until"]) == (100, 0, None)


def test_a_model_learns_for_twenty_samples_of_the_last_seven_days(rig, upstream, admin):
    history("local/small", 0, 500, days_ago=7)
    history("local/small", 9, 9, days_ago=6)
    rig.call("small")
    assert (signals(rig)["small"]["samples"], signals(rig)["small"]["penalty"]) == (19, None)
    page = admin.get("/models/").text
    assert ("19 of 20" in page, page.count("Unmeasured")) == (True, 2)
    upstream.scripts["small"] = error(500)
    rig.call("small")
    assert signals(rig)["small"]["reliability_penalty"] == 0.075
    assert "Health 0 (unknown), reliability −0.075, latency 0" in admin.get("/models/").text


def test_penalties_have_three_parts_and_a_clamp(rig, admin):
    history("local/small", 50)
    history("local/mid", 50, log_pace=0.3)
    history("far/big", 50, 50, log_pace=2)
    take_down("far")
    big = signals(rig)["big"]
    parts = [big[f"{part}_penalty"] for part in ("health", "reliability", "latency")]
    assert (big["health"], parts, big["penalty"], signals(rig)["mid"]["penalty"]) == (
        "down",
        [0.2, 0.075, 0.1],
        0.3,
        0,
    )
    assert rig.api("/routing/signals").json()["counts"] == {
        "tracked": 3,
        "learning": 0,
        "degraded_or_down": 1,
        "cooling": 0,
    }
    assert "−0.200 · −0.075 · −0.100" in admin.get("/routing/signals/").text


def test_the_evidence_rule_passes_over_a_provider_that_is_down(rig):
    take_down("local")
    rig.refresh()
    assert [served(rig.call(name, routing=MOVED)) for name in ("big", "auto", "small")] == [
        "big",
        "big",
        "small",
    ]


def test_adjustments_are_observed_until_an_admin_promotes_them(rig, admin):
    history("local/small", 40, 60)
    rig.refresh()
    observed = rig.record(rig.call())
    assert (observed["chosen"], observed["adjusted_choice"]) == ("small", "mid")
    promote = "/routing/mechanisms/adjustments/promote/"
    for url in ("/routing/", promote):
        assert "would have changed <strong>1</strong>" in admin.get(url).text
    assert "Select a valid choice" in submit(admin, "/routing/mechanisms/adjustments/", mode="auto").text
    submit(admin, promote)
    assert Change.objects.first().differences() == [("mechanisms.adjustments.mode", "observe", "auto")]
    rig.refresh()
    assert served(rig.call()) == "mid"
    submit(admin, "/routing/mechanisms/adjustments/", min_confidence="0.9")
    rig.refresh()
    assert served(rig.call()) == "small"
