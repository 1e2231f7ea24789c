import html
import json
import re
import time

import pytest

from benchmark.models import Run
from models_registry.models import Check, Provider
from routing.ledger.measures import Measures, Place
from routing.ledger.rollups import add_totals
from routing.models import RoutingSettings
from tests.support.actions import import_scores
from tests.support.forms import Fields, submit
from tests.support.provider import answer, completion
from tests.support.rig import MOVED, decision_of
from tests.support.rows import days_ago, model, score


def text_of(response):
    assert response.status_code == 200
    return " ".join(
        html.unescape(re.sub('<span class="meaning".*?</span>|<[^>]+>', " ", response.text)).split()
    )


def figures(response):
    return [json.loads(html.unescape(each)) for each in re.findall('data-figure="(.*?)"', response.text)]


def listed(response):
    return re.findall(r'href="/decisions/(\w+)/"', response.text)


def test_the_waterfall_leads_from_the_reference_to_the_bill_and_each_bar_to_its_calls(rig, upstream, admin):
    rig.apply(routing={"cache": {"enabled": True}})
    moved, cached = rig.call("big", routing=MOVED), rig.call("big", routing=MOVED)
    upstream.scripts["small"] = answer(completion(content=""))
    escalated = rig.call("big", "Again", routing=MOVED)
    rig.call("nobody")
    rig.refresh()
    page = admin.get("/savings/")
    [bars] = figures(page)[0]["data"]
    assert bars["text"] == ["$0.0042", "−$0.00252", "−$0.0014", "+$0.0014", "$0.00", "$0.00", "$0.00168"]
    assert [listed(admin.get(url)) for url in bars["customdata"][2:4]] == [
        [decision_of(cached)],
        [decision_of(escalated)],
    ]
    assert decision_of(moved) in listed(admin.get(bars["customdata"][1]))
    assert "1 call had no reference" in text_of(page)


def test_a_loss_shows_as_a_loss(rig, upstream, admin):
    upstream.scripts["small"] = answer(completion(content=""))
    rig.call("big", routing=MOVED)
    rig.refresh()
    for url in ("/", "/savings/"):
        assert "Net estimated loss −$0.00014" in text_of(admin.get(url))


def test_what_shadow_would_have_saved_is_never_added_to_the_saving(rig, admin):
    rig.apply(routing={"mode": "shadow"})
    rig.call("big", routing=MOVED), rig.call("big")
    rig.refresh()
    page = text_of(admin.get("/savings/"))
    assert (
        "1 of 2 shadowed calls would have gone to another model, for an estimated saving of $0.00126" in page
    )
    assert "Net estimated saving $0.00 " in page


def test_a_contract_discount_changes_the_choice_and_the_bill(rig, admin):
    submit(admin, f"/providers/{Provider.objects.get(name='far').pk}/", discount_percent="95")
    rig.refresh()
    record = rig.record(rig.call())
    assert (record["served_by"], record["cost_usd"]) == ("big", 0.00007)


@pytest.mark.parametrize(("spent", "said"), [(630, "2.0× routing saved $0.00126"), (126_000, "Not yet")])
def test_benchmark_spend_stands_beside_its_pay_back(rig, admin, spent, said):
    Run.objects.create(terms={}, estimate=0, booked=spent * 10**6)
    rig.call("big", routing=MOVED)
    rig.refresh()
    assert said in text_of(admin.get("/savings/"))


def test_ranges_follow_the_workspaces_time_zone(rig, admin):
    rig.apply(routing={"time_zone": "asia/kolkata"})
    evening = time.time() // 86_400 * 86_400 - 5 * 86_400 + 19 * 3600  # half past midnight there
    add_totals([(evening, Place(), Measures(decisions=1, cost=10**12))])
    shown = [text_of(admin.get(f"/savings/?since={day}&until={day}")) for day in (days_ago(5), days_ago(4))]
    assert ["$1.00" in each for each in shown] == [False, True] and "in Asia/Kolkata" in shown[1]


@pytest.mark.parametrize("page", ["/savings/", "/decisions/"])
@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("since=04/01/2027", "year-month-day"),
        ("since=2027-02-01&until=2027-01-01", "ends before it begins"),
        ("since=0001-01-01&until=9999-12-31&by=x&status=x&kind=x&before=x%00", "Pointsman"),
    ],
)
def test_an_odd_range_or_filter_is_explained_or_harmless(rig, admin, page, query, said):
    rig.call()
    rig.apply(routing={"time_zone": "Pacific/Kiritimati"})
    assert said in text_of(admin.get(f"{page}?{query}"))


def test_a_decision_is_found_by_its_id_and_shows_how_far_it_got(rig, admin):
    rig.apply(policies=[{"name": "no", "when": {"agent": "hr"}, "deny_providers": ["local", "far"]}])
    answered, fenced = rig.call("big", routing=MOVED), rig.call(routing={"agent": "hr"})
    rig.refresh()
    pages = [
        text_of(admin.get(f"/decisions/?id= {decision_of(each).upper()}", follow=True))
        for each in (answered, fenced)
    ]
    assert "Match 3 models of 3 enabled Policy 3 models no rule applied Estimate" in pages[0]
    assert "Select small 2 backups Execute small 1 attempt, $0.00014" in pages[0]
    assert "Policy 0 models no_candidates Estimate — Select — Execute —" in pages[1]
    assert "No decision has the ID" in text_of(admin.get("/decisions/?id=abc"))


def test_the_overview_is_a_checklist_until_a_call_is_routed(rig, admin):
    rig.apply(routing={"mode": "off"})
    page = text_of(admin.get("/"))
    assert "Create an API key : done Send a first call Point your SDK" in page and "Spend" not in page
    rig.apply(routing={"mode": "on"})
    rig.call("big", routing=MOVED)
    rig.refresh()
    page = text_of(admin.get("/"))
    assert "Expected quality 98% against a mean bar of 80%" in page and "first routed call" not in page
    assert "Nothing does" in page


def test_a_call_with_no_class_does_not_end_the_checklist(rig, admin):
    rig.call("auto")
    rig.refresh()
    assert "Send a call with a task class" in text_of(admin.get("/"))


def test_the_overview_says_what_needs_attention(rig, sign_in):
    rig.apply(models=[model("mid", 2, 4, retires_on=days_ago(-9))])
    import_scores(score("mid", age=85, task_class="drafting"))
    rig.api(f"/routing/decisions/{decision_of(rig.call('big', routing=MOVED))}/outcome", {"passed": False})
    rig.call("big"), rig.call("big", routing={"task_class": "coding"})
    rig.apply(budgets=[{"key": "app", "monthly_usd": 0.003}])
    for _ in range(2):
        Check.objects.create(provider=Provider.objects.get(name="far"), error="It is away.")
    page = text_of(sign_in("analyst").get("/"))
    expected = [
        "far is failing its checks. It is away.",
        "Callers passed 0% of 1 answer in extraction, below its 80% bar.",
        "The monthly budget of the key “app” is $0.003, and $0.00294 is spent.",
        "local/mid retires on",
        "The evidence for mid in drafting goes stale within 6 days.",
        "$0.0014, 47.6% of the spend, had no task class",
        "A run could save most in coding: up to $0.00126 in 30 days, if it proved small.",
    ]
    assert [each for each in expected if each not in page] == []


def test_no_run_is_suggested_for_a_model_dearer_than_one_that_is_proven(rig, admin):
    rig.apply(routing={"mode": "off"}, models=[model("unmeasured", 5, 10)])
    rig.call("big", routing=MOVED)
    rig.refresh()
    assert "A run could save" not in text_of(admin.get("/"))


def test_the_console_asks_before_retention_removes_decisions(rig, admin, monkeypatch):
    real = time.time
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: real() - 3 * 86_400)
        rig.call()
    rig.refresh()
    asked = submit(admin, "/routing/", retention_days="2")
    assert (
        "removes 1 of them for good" in asked.text and RoutingSettings.load().options.retention_days is None
    )
    admin.post("/routing/", Fields(asked.text).values)
    assert "Decisions are kept for 2 days" in admin.get("/decisions/").text
