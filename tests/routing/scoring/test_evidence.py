import pytest

from routing.scoring.bound import lower_bound
from routing.scoring.request import Signal, Turn
from routing.scoring.snapshot import Release, TaskClass
from tests.support.scoring import CLASS, NOW, ask, model, route, rows, score, snapshot

MODELS = [model("small", 1), model("mid", 3, quality_tier=4), model("big", 10, quality_tier=5)]


def on(models=MODELS, rules=None, default_bar=0.8, **scores):
    return snapshot(models, scores, mode="on", default_bar=default_bar, classes={CLASS: rules or TaskClass()})


def test_the_cheapest_proven_model_wins_and_the_callers_own_is_the_last_backup():
    decision = ask(on(small=score(0.96), mid=score()), "big")
    assert (decision.reason, route(decision)) == ("cheapest_proven", ["small", "mid", "big"])
    assert decision.saving / 1e12 == 0.0135
    assert decision.sentence == (
        "small is the cheapest model proven to meet the 80% bar for extraction: it passed 96% of 1,000 "
        "tasks, and should cost about $0.0015. The call named big, "
        "which has no score that counts for this task class."
    )


@pytest.mark.parametrize(
    ("small", "reason"),
    [
        (score(0.79), "below_bar"),
        (score(1.0, tasks=3), "unproven"),
        (score(stale=True), "stale_evidence"),
        (score(latency_ms_p95=2001), "too_slow"),
        (score(latency_ms_p95=None), "latency_unmeasured"),
    ],
)
def test_a_call_stays_when_the_cheaper_model_falls_short(small, reason):
    decision = ask(on(small=small), "big", max_latency_ms=2000)
    assert (route(decision), decision.reason) == (["big"], "nothing_proven")
    assert (rows(decision)["small"].reason, rows(decision)["mid"].reason) == (reason, "no_evidence")


def test_the_lower_of_two_latency_limits_holds():
    decision = ask(on(rules=TaskClass(max_latency_ms=500), small=score()), "big", max_latency_ms=9000)
    assert rows(decision)["small"].reason == "too_slow"


@pytest.mark.parametrize("signal", [Signal("down"), Signal(cooling=True)])
def test_a_model_that_is_down_or_cooling_is_unavailable(signal):
    assert rows(ask(on(small=score()), "big", signals={"p/small": signal}))["small"].reason == "unavailable"


def test_unproven_says_how_many_more_tasks_would_settle_it():
    total = 20 + rows(ask(on(small=score(0.9, tasks=20)), "big"))["small"].more_tasks
    assert lower_bound(0.9 * total, total, 0.95) >= 0.8 > lower_bound(0.9 * (total - 1), total - 1, 0.95)


def test_confidence_zero_trusts_the_bare_share():
    assert route(ask(on(small=score(0.8, tasks=35, confidence=0)), "big"))[0] == "small"


def test_the_chance_of_failing_is_priced_on_the_reference():
    models = [model("small", 1), model("mid", 1.5), model("big", 10)]
    decision = ask(on(models, small=score(0.88), mid=score(0.99), big=score(0.9)), "big")
    assert {key: row.expected_cost / 1e12 for key, row in rows(decision).items()} == {
        "mid": 0.0024,  # 0.00225 + 0.01 × 0.015
        "small": 0.0033,  # 0.0015 + 0.12 × 0.015
        "big": 0.015,
    }
    assert route(decision) == ["mid", "small", "big"]


def test_an_escalation_target_without_a_score_is_priced_with_the_candidates_tokens():
    decision = ask(on(rules=TaskClass(escalate_to="p/mid"), small=score(0.9, output_tokens=2000)), "big")
    assert rows(decision)["small"].expected_cost / 1e12 == 0.0039  # 0.003 + 0.1 × 0.009


def test_a_wordy_model_is_projected_with_its_own_tokens():
    assert route(ask(on(small=score(output_tokens=8000), mid=score(output_tokens=100)), "big"))[0] == "mid"


def test_the_lower_cached_price_wins_a_warm_conversation():
    models = [model("a", 10, cached=5), model("b", 10, cached=0.5)]
    warm = (Turn("p/b", NOW - 60, 90_000), Turn("p/a", NOW - 5, 90_000))
    scores = {"a": score(), "b": score()}
    assert route(ask(on(models, **scores), input_tokens=100_000))[0] == "a"
    assert route(ask(on(models, **scores), input_tokens=100_000, turns=warm))[0] == "b"


def test_a_warm_prefix_keeps_a_call_from_a_model_with_lower_list_prices():
    field = on([model("small", 5), model("big", 10, cached=1)], small=score(), big=score())
    turns = (Turn("p/big", NOW - 5, 99_000),)
    assert route(ask(field, "big", input_tokens=100_000))[0] == "small"
    assert route(ask(field, "big", input_tokens=100_000, turns=turns))[0] == "big"


@pytest.mark.parametrize("own", [{}, {"small": score(1.0, tasks=3)}, {"small": score(0.1, stale=True)}])
def test_switching_on_does_not_raise_the_bill_without_cause(own):
    decision = ask(on(big=score(), **own), "small")
    assert (route(decision), decision.reason, decision.routed) == (
        ["small", "big"],
        "nothing_cheaper_proven",
        False,
    )


def test_a_call_stays_where_escalations_would_eat_the_saving():
    assert route(ask(on([model("small", 9.5), model("big", 10)], small=score(0.88)), "big"))[0] == "big"


def test_a_call_moves_up_from_a_model_measured_below_the_bar():
    decision = ask(on(small=score(0.5), big=score()), "small")
    assert route(decision) == ["big", "small"]
    assert decision.saving < 0


def test_a_call_moves_up_from_a_model_that_cannot_serve_it():
    models = [model("small", 1, capabilities=frozenset()), model("big", 10)]
    assert route(ask(on(models, small=score(), big=score()), "small", needs=frozenset({"vision"}))) == ["big"]


def test_ties_break_on_quality_then_latency_then_id():
    scores = {"a": score(0.9), "b": score(latency_ms_p95=900), "c": score(latency_ms_p95=100)}
    free = [model(key, 0) for key in "dcba"]
    assert route(ask(on(free, d=scores["b"], **scores))) == ["c", "b", "d", "a"]


def test_the_class_bar_comes_before_the_default():
    assert route(ask(on(rules=TaskClass(bar=0.97), small=score(0.9)), "big")) == ["big"]


def test_with_no_bar_set_it_is_95_percent_of_the_references_quality():
    decision = ask(on(default_bar=None, small=score(0.93), big=score(0.9, tasks=100)), "big")
    assert (decision.bar, route(decision)[0]) == (0.855, "small")


@pytest.mark.parametrize("big", [{}, {"big": score(0.9, tasks=99)}, {"big": score(stale=True)}])
def test_with_no_bar_and_no_measured_reference_nothing_moves(big):
    decision = ask(on(default_bar=None, small=score(), **big), "big")
    assert (route(decision), decision.reason) == (["big"], "no_bar")


def test_an_unknown_class_keeps_a_named_model_and_weighs_auto():
    field = on(small=score())
    assert route(ask(field, "big", task_class=None)) == ["big"]
    assert ask(field, task_class=None).rule == "weighted"


def test_a_strategy_weighs_only_the_survivors():
    decision = ask(on(small=score(), mid=score(), big=score(0.5)), strategy="intelligence")
    assert route(decision) == ["mid", "small"]


def test_with_nothing_proven_auto_avoids_models_measured_below_the_bar():
    assert sorted(route(ask(on(small=score(0.5))))) == ["big", "mid"]
    assert len(ask(on(small=score(0.5), mid=score(0.5), big=score(0.5))).route) == 3


def test_the_table_prices_an_unscored_reference_for_the_same_work_as_the_saving():
    decision = ask(on(small=score(output_tokens=100)), "big")
    small, big = (rows(decision)[key].estimated_cost for key in ("small", "big"))
    assert (big / 1e12, decision.saving) == (0.011, big - small)


def test_measured_token_counts_are_never_compared_with_guessed_ones():
    models = [model("cheap", 1), model("dear", 1.2)]
    decision = ask(on(models, dear=score(1.0, tasks=3, output_tokens=1)))
    assert (route(decision)[0], decision.strongest) == ("cheap", "p/cheap")


def test_a_released_model_without_room_to_reason_gives_way_to_its_backup():
    releases = {"bot": Release("p/small", "p/big", frozenset({"p/big"}), 1, True, NOW + 1)}
    scores = {"small": score(output_tokens=950, reasoning_tokens=900)}
    field = snapshot(MODELS, scores, mode="on", releases=releases)
    calls = [ask(field, "big", agent="bot", output_tokens=most, output_limited=True) for most in (200, 2000)]
    assert [(route(each)[0], each.reason) for each in calls] == [
        ("big", "release_backup"),
        ("small", "released"),
    ]
