import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from models_registry.prices import Usage
from routing.backtest.comparison import Terms, compare
from routing.backtest.report import report
from routing.ledger.record import Attempt, Hit, Record, new_id
from routing.scoring import decide
from routing.scoring.request import Request, Turn
from routing.scoring.snapshot import Cache, Classifier, Conditions, Policy
from tests.support.scoring import CLASS, NOW, model, score, snapshot

MICRO = 10**6
THEN = NOW - 86_400
USED = Usage(1000, 100)
MODELS = [
    model("small", 1, cached=0.1),
    model("mid", 2, cached=0.2),
    model("big", 10, cached=1, provider="q"),
]
SCORES = {"small": score(0.9), "mid": score(0.95), "big": score(0.99)}


def state(policies=(), models=MODELS, scores=SCORES, **settings):
    return snapshot(models, scores, policies, **{"mode": "on", "default_bar": 0.8} | settings)


OFF, ON = state(mode="off"), state()


def call(name="big", under=OFF, usage=USED, status="ok", hit=False, **fields):
    request = Request(**{"model": name, "input_tokens": 1000, "task_class": CLASS} | fields)
    record = Record(new_id(THEN), THEN, 1, request, decide(under, request, THEN))
    if hit:
        record.hit = Hit(record.id, usage)
    elif chosen := record.decision.chosen:
        record.attempts = [Attempt(chosen, under.models[chosen].prices, status, 0, usage)]
    return msgspec.json.encode(record)


def backtest(saved, draft, *calls):
    terms = Terms(saved, draft, NOW)
    return report(terms, compare(terms, calls))


def moves(lines):
    return {(line.fate.before, line.fate.after): line.sums.calls for line in lines}


def test_a_move_is_priced_with_the_calls_real_usage_and_scored_even_with_the_router_off():
    found = backtest(OFF, ON, call(usage=Usage(2000, 50, cached=1000)), call(pin=True))
    assert moves(found.moves) == {("q/big", "p/small"): 1}
    assert (found.moved.cost_before, found.moved.cost_after) == (11_500 * MICRO, 1150 * MICRO)
    assert found.served.cost_before == 22_500 * MICRO
    assert (found.moved.mean_before, found.moved.mean_after) == (0.99, 0.9)
    assert found.served.quality_change == pytest.approx(-0.045)


def test_what_has_changed_since_the_calls_is_not_put_down_to_the_draft():
    found = backtest(ON, ON, call(under=OFF), call("auto", under=OFF), call("gone"))
    assert (found.calls, found.moved.calls, found.refused.calls, found.refused_by_both) == (3, 0, 0, 1)
    assert found.served.cost_change == found.served.quality_change == 0


def test_a_refusal_is_explained_and_is_no_saving():
    blocking = state([Policy(Conditions(agent="bot"), block="Not now.")], mode="off")
    calls = call(agent="bot"), call()
    found, undone = backtest(OFF, blocking, *calls), backtest(blocking, OFF, *calls)
    assert [line.fate for line in found.refusals] == [("q/big", "", "", "blocked", "Not now.")]
    assert (found.refused.cost_before, found.served.calls, found.served.cost_change) == (11_000 * MICRO, 1, 0)
    assert (moves(undone.admissions), undone.refusals, undone.served.cost_change) == (
        {("", "q/big"): 1},
        [],
        0,
    )


def test_calls_with_no_usage_move_but_are_not_priced():
    found = backtest(OFF, ON, call(status="failed"), call(usage=None), call())
    assert (found.moved.calls, found.moved.unpriced, found.moved.cost_before) == (3, 2, 11_000 * MICRO)


def test_a_cache_hit_is_free_only_while_the_cache_is_on():
    caching = state(cache=Cache(True))
    hit = call(hit=True)
    assert backtest(state(mode="off", cache=Cache(True)), caching, hit).served.cost_change == 0
    served = backtest(caching, ON, hit).served
    assert (served.hits, served.cost_before, served.cost_after) == (1, 0, 1100 * MICRO)


def test_calls_with_no_fresh_score_are_counted_and_left_out():
    stale = SCORES | {"big": score(stale=True)}
    forcing = state([Policy(force_model="p/mid")], scores=stale)
    calls = call(task_class=None), call(), call("small")
    moved = backtest(state(mode="off", scores=stale), forcing, *calls).moved
    assert (moved.calls, moved.unscored, moved.mean_before, moved.mean_after) == (3, 2, 0.9, 0.95)


def test_counting_other_scores_changes_no_quality_by_itself():
    draft = state(mode="off", scores={"big": score(0.5)})
    assert backtest(OFF, draft, call()).served.quality_change == 0


@pytest.mark.parametrize(("seconds_before", "moved"), [(100, 1), (400, 0)])
def test_a_conversation_keeps_its_timing(seconds_before, moved):
    twins = [model("a"), model("b")]
    saved = state(models=twins, mode="off")
    turn = call("auto", saved, turns=(Turn("p/b", THEN - seconds_before, 0),))
    draft = state(models=twins, mode="off", affinity_window_seconds=50)
    assert moves(backtest(saved, draft, turn).moves) == ({("p/b", "p/a"): 1} if moved else {})


def test_a_tool_loop_holds_a_call_only_if_the_router_was_on_when_it_began():
    assert backtest(OFF, ON, call(under=OFF, tool_loop_model="q/big")).moved.calls == 1
    assert backtest(OFF, ON, call(under=ON, tool_loop_model="q/big")).moved.calls == 0


def test_without_its_classifier_a_call_loses_the_class_that_it_was_given():
    classifying = replace(ON, classifier=Classifier("p/small", 1, {CLASS: ""}))
    found = backtest(classifying, ON, call(task_class=None, classified=CLASS))
    assert (moves(found.moves), found.moved.scored) == ({("p/small", "q/big"): 1}, 1)


def test_a_forced_call_keeps_its_class_where_a_policy_asks_about_it():
    policies = (Policy(force_model="p/mid"), Policy(Conditions(task_class=CLASS), force_model="p/small"))
    draft = replace(state(policies), classifier=Classifier("p/small", 1, {CLASS: ""}))
    found = backtest(OFF, draft, call(task_class=None, classified=CLASS))
    assert moves(found.moves) == {("q/big", "p/small"): 1}


IDS = st.sampled_from([None, "p/small", "p/mid", "q/big", "p/gone"])
POLICIES = st.lists(
    st.builds(
        Policy,
        when=st.builds(Conditions, agent=st.sampled_from([None, "bot"])),
        deny_providers=st.frozensets(st.sampled_from("pq")),
        force_model=IDS,
        max_cost=st.sampled_from([None, 4000 * MICRO]),
        max_mode=st.sampled_from(["on", "shadow", "off"]),
    ),
    max_size=2,
)
STATES = st.builds(
    state, POLICIES, mode=st.sampled_from(["on", "shadow", "off"]), default_bar=st.sampled_from([0.8, 0.93])
)
HINTS = st.fixed_dictionaries(
    {
        "model": st.sampled_from(["auto", "small", "big", "gone"]),
        "agent": st.sampled_from([None, "bot"]),
        "task_class": st.sampled_from([None, CLASS]),
        "pin": st.booleans(),
        "input_tokens": st.sampled_from([10, 5000, 500_000]),
    }
)


@given(STATES, STATES, st.booleans(), HINTS)
def test_every_short_cut_gives_what_the_gateway_would_decide(saved, draft, only_policies, hints):
    if only_policies:
        draft = replace(saved, policies=draft.policies)
    before, after = (decide(each, Request(**hints), NOW) for each in (saved, draft))
    [fate] = compare(Terms(saved, draft, NOW), [call(**hints)])
    assert (fate.before, fate.after) == (before.chosen or "", after.chosen or "")
    if bool(before.route) != bool(after.route):
        assert fate.sentence == (after if before.route else before).sentence
