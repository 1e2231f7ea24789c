"""Decisions for agents that call providers themselves, and what the ledger makes of their reports."""

from collections import Counter, defaultdict
from random import Random

import pytest

from console import reported_spend
from console.feed import read_controls
from console.gateway.choose import PATH
from routing.execution.meter import MemoryMeter
from routing.ledger import load, queries, search
from routing.ledger.measures import measures_of, place_of
from routing.ledger.models import EarlyOutcome, Entry, ModelDay, Total
from routing.ledger.queries import Period
from routing.scoring import decide
from tests.support.install import bearer
from tests.support.rig import MOVED, decision_of, in_memory_and_in_redis, refusal
from tests.support.rows import model

USAGE = {"input": 1000, "output": 100}  # 1,200 µ$ on small, 2,400 on mid and 12,000 on big


def choose(rig, key=None, **fields):
    return rig.post(PATH, {"model": "big", "context_tokens": 1000} | MOVED | fields, bearer(key or rig.key))


def report(rig, response, key=None, **outcome):
    return rig.api(f"/routing/decisions/{decision_of(response)}/outcome", outcome, key or rig.key)


def some(document, names):
    return tuple(document[name] for name in names.split())


def totals(rig, names):
    rig.refresh()
    return some(rig.api("/routing").json()["totals"], names)


def test_it_names_the_provider_and_the_model_and_books_nothing(rig, upstream):
    response = choose(rig)
    answer = response.json()
    assert some(answer, "keep_own_model provider model_id chosen") == (False, "local", "small", "small")
    assert [tuple(each.values()) for each in answer["fallbacks"]] == [("local", "mid"), ("far", "big")]
    record = rig.record(response)
    assert some(record, "status advice served_by cost_usd saving_usd") == ("advised", "given", None, 0, None)
    assert (record["candidates"], upstream.calls) == (answer["candidates"], [])
    assert totals(rig, "decisions routed changed failed refused cost_usd saving_usd") == (1, 1, 0, 0, 0, 0, 0)
    assert len(rig.api("/routing?status=advised&model=small").json()["decisions"]) == 1
    assert "candidates" not in choose(rig, brief=True).json()


@pytest.mark.parametrize("mode", ["off", "shadow"])
def test_the_agent_keeps_its_own_model_unless_the_router_is_on(rig, mode):
    rig.apply(routing={"mode": mode}, policies=[{"name": "f", "when": {"agent": "a"}, "force_model": "mid"}])
    named, *others = choose(rig), choose(rig, model="auto"), choose(rig, agent="a")
    for response in (named, *others):
        assert some(response.json(), "keep_own_model model_id fallbacks") == (True, None, [])
    report(rig, named, usage=USAGE)
    record = rig.record(named)
    assert some(record, "served_by cost_usd saving_usd") == ("big", 0.012, 0)
    assert totals(rig, "routed changed shadow_saving_usd") == (0, 0, 0.0108 if mode == "shadow" else 0)
    assert mode == "off" or record["shadow"]["chosen"] == "small"


@pytest.mark.parametrize(
    ("fields", "status", "reason"),
    [
        ({"task_class": "coding"}, "advised", "nothing_proven"),
        ({"task_class": None}, "advised", "no_task_class"),
        ({"pin": True}, "advised", "caller_pin"),
        ({"model": "nobody"}, "refused", "model_not_found"),
        ({"context_tokens": 200_000}, "refused", "no_candidates"),
        ({"providers": ["nowhere"]}, "refused", "no_candidates"),
    ],
)
def test_it_keeps_its_own_model_when_the_router_makes_no_choice(rig, fields, status, reason):
    assert some(choose(rig, **fields).json(), "keep_own_model status reason") == (True, status, reason)


def test_needs_and_providers_narrow_the_field_and_no_hint_widens_a_fence(rig):
    rig.apply(
        models=[model("small", capabilities=["streaming"])],
        policies=[{"name": "near", "when": {"env": "prod"}, "allow_providers": ["far"]}],
    )
    assert choose(rig, needs=["vision"]).json()["model_id"] == "mid"
    narrowed = choose(rig, providers=["far"]).json()
    assert (narrowed["chosen"], narrowed["gates"]["provider_not_listed"]) == ("big", 2)
    fenced = choose(rig, rig.new_key("fixed", env="prod"), env="dev", providers=["local"]).json()
    assert (*some(fenced, "env status model_id"), fenced["gates"]["allowed_provider"]) == (
        *("prod", "refused", None),
        2,
    )


def test_the_record_can_be_decided_again(rig):
    rig.apply(policies=[{"name": "half", "on_percent": 50}])
    rig.services.cooldowns._until["local/small"] = 2e10
    fields = {"providers": ["local", "far"], "needs": ["tools"], "max_cost_usd": 1}
    asked = [choose(rig, conversation_id=talk, **fields) for talk in ("a", "a", *[None] * 30)]
    rig.refresh()
    records, snapshot = [queries.find(decision_of(each)) for each in asked], read_controls().snapshot
    assert all(decide(snapshot, each.request, each.at) == each.decision for each in records)
    assert {each.decision.chosen for each in records} == {"local/mid", "far/big"}
    assert [len(each.request.turns) for each in records[:3]] == [0, 1, 0]


def test_only_callers_and_admins_may_ask_and_bad_input_is_explained(rig):
    keys = ("wrong", rig.new_key("reader", "analyst"), rig.new_key("op", "operator"), rig.admin)
    assert [choose(rig, key).status_code for key in keys] == [401, 403, 403, 200]
    bad = {"needs": ["wings"], "providers": [], "context_tokens": -1, "messages": [], "model": "a\nb"}
    for name, value in bad.items():
        response = choose(rig, **{name: value})
        assert refusal(response) == (400, "invalid_request") and name in response.json()["error"]["message"]
    assert totals(rig, "decisions") == (1,)


def test_hints_also_come_as_they_do_to_the_gateway(rig):
    answer = rig.post(PATH, {"routing": MOVED}, bearer(rig.key) | {"X-Pointsman-Agent": "faq"}).json()
    assert some(answer, "agent model_id") == ("faq", "small")


def test_a_decision_that_cannot_be_recorded_is_not_given(rig, monkeypatch):
    def full():
        raise OSError("No space left on device")

    monkeypatch.setattr(rig.services.sink, "hold", full)
    assert refusal(choose(rig)) == (503, "ledger_unavailable")


@pytest.mark.parametrize("early", [True, False])
def test_usage_is_booked_once_at_the_prices_of_the_decision(rig, early):
    response = choose(rig)
    if not early:
        rig.apply(models=[model("small", 5, 5), model("big", 90, 90, "far")])
    outcomes = [{"usage": USAGE}, {"usage": USAGE, "passed": True}, {"usage": USAGE | {"input": 9}}]
    results = [report(rig, response, **each).json()["result"] for each in outcomes]
    assert results == (["waiting"] * 3 if early else ["recorded", "already_booked", "already_booked"])
    assert some(rig.record(response), "status served_by passed cost_usd") == ("ok", "small", True, 0.0012)
    assert totals(rig, "decisions changed cost_usd saving_usd") == (1, 1, 0.0012, 0.0108)
    assert not (ModelDay.objects.exists() or EarlyOutcome.objects.exists())


def test_a_backup_saves_and_a_choice_of_the_agents_own_does_not(rig):
    rig.apply(models=[model("tiny", 0.1, 0.2)], aliases=[{"name": "least", "model": "tiny"}])
    backup, own = choose(rig), choose(rig)
    report(rig, backup, passed=False)
    rig.refresh()
    report(rig, backup, usage=USAGE, model="mid")
    report(rig, own, usage=USAGE, model="least")
    names = "served_by routed changed cost_usd saving_usd"
    assert some(rig.record(backup), names) == ("mid", True, True, 0.0024, 0.0096)
    assert some(rig.record(own), names) == ("tiny", False, False, 0.00012, None)
    verdicts = {name: sums["reports"] for name, sums in queries.verdicts()["extraction"].items()}
    assert verdicts == {"local/mid": 1, "local/tiny": 0}


def test_a_retry_is_booked_as_an_escalation(rig):
    retry = choose(rig, escalate_from=decision_of(choose(rig)))
    report(rig, retry, usage=USAGE)
    assert retry.json()["model_id"] == "big"
    assert totals(rig, "escalated escalation_usd saving_usd") == (1, 0.012, -0.012)


def test_bad_reports_book_nothing(rig):
    response, nameless, stranger = choose(rig), choose(rig, model="nobody"), rig.new_key("stranger")
    for _ in ("before the ledger has it", "after"):
        assert refusal(report(rig, response, usage=USAGE, model="nobody")) == (400, "model_not_priced")
        report(rig, response, stranger, usage=USAGE)
        rig.refresh()
    assert refusal(report(rig, nameless, usage=USAGE)) == (400, "model_not_priced")
    for usage in (None, {"input": 1}, USAGE | {"cached": 1001}, USAGE | {"output": -1}, {"prompt_tokens": 1}):
        assert refusal(report(rig, response, usage=usage)) == (400, "invalid_request")
    assert totals(rig, "cost_usd") == (0,)


def test_the_gateways_own_usage_stands(rig):
    response = rig.call("big", routing=MOVED)
    rig.refresh()
    assert report(rig, response, usage=USAGE, model="big", passed=True).json()["result"] == "already_booked"
    assert some(rig.record(response), "served_by cost_usd passed") == ("small", 0.00014, True)


def test_roll_ups_equal_the_raw_rows_whatever_is_reported_and_when(rig):
    rng, asked = Random(0), []
    for mode in ("on", "shadow", "off"):
        rig.apply(routing={"mode": mode})
        for _ in range(25):
            name, providers = rng.choice(["big", "mid", "auto", "nobody"]), rng.choice([None, ["local"]])
            asked.append(choose(rig, model=name, providers=providers))
            for response in rng.choices(asked[-4:], k=2):
                said = {"passed": [True, False], "usage": [USAGE], "model": ["small", "far/big"]}
                report(rig, response, **{name: rng.choice([None, *each]) for name, each in said.items()})
            if rng.random() < 0.3:
                rig.refresh()
    rig.refresh()
    period, records = Period.of(), queries.records(Entry.objects.all())
    for dimension in search.DIMENSIONS:
        raw = defaultdict(Counter)
        for each in records:
            measures = measures_of(each)._replace(reports=each.passed is not None, passes=bool(each.passed))
            raw[getattr(place_of(each), dimension)].update(measures._asdict())
        assert queries.breakdown(period, dimension) == raw
    before = queries.totals(period)
    assert before["cost"] == before["reported_cost"] == sum(each.cost for each in records) > 0
    for kind in ("routed", "changed", "referenced"):
        assert search.entries(period, {"kind": kind}).count() == before[kind] > 0
    Total.objects.all().delete()
    load.roll_up_if_missing()
    assert some(queries.totals(period), "cost saving routed") == some(before, "cost saving routed")
    assert not ModelDay.objects.exists()


@in_memory_and_in_redis
def test_reported_spend_counts_against_the_gateway_and_no_limit_stops_choose(rig):
    def catch_up():
        rig.refresh()
        if not rig.redis:
            rig.services.meter.hear_of(reported_spend.read())

    rig.apply(budgets=[{"key": "app", "daily_usd": 0.01, "requests_per_minute": 2}])
    first, second, _ = choose(rig), choose(rig), choose(rig)
    report(rig, first, usage={"input": 6000, "output": 0})
    catch_up()
    catch_up()
    assert rig.call("small", max_tokens=10).status_code == 200
    report(rig, second, usage={"input": 6000, "output": 0})
    catch_up()
    assert "$0.0121 is spent" in rig.call("small", max_tokens=10).json()["error"]["message"]
    assert (rig.spent(), choose(rig).json()["model_id"]) == (0.01214, "small")


def test_a_restarted_meter_does_not_count_reported_spend_twice():
    today = ("app", "today")
    meter = MemoryMeter({today: 10}, {today: 4})
    meter.hear_of({today: 5})
    assert meter._spent[today] == 11


def test_its_page_says_who_made_the_call(rig, admin):
    def page(response):
        rig.refresh()
        return admin.get(f"/decisions/{decision_of(response)}/").text

    response, refused = choose(rig), choose(rig, model="nobody")
    assert all(words in page(response) for words in ("Advised", "told to use small", "no usage reported"))
    report(rig, response, usage=USAGE, model="mid")
    assert "It reported that it called mid" in page(response) and "It failed" not in page(response)
    report(rig, refused, usage=USAGE, model="big")
    assert "Pointsman cannot stop" in page(refused) and "$0.012" in page(refused)
