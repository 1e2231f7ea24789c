import pytest

from routing.scoring.request import Signal, Turn
from routing.scoring.snapshot import Mechanism, Policy, Weights
from tests.support.scoring import NOW, ask, model, route, rows, snapshot

EXAMPLE = [
    model("gpt-5", 1.25, 10, quality_tier=5, latency_tier=3),
    model("claude-haiku-4-5", 1, 5, quality_tier=3, latency_tier=5),
    model("gpt-5-mini", 0.25, 2, quality_tier=4, latency_tier=4),
]
TWINS = [model("a"), model("b")]


def test_the_worked_example():
    decision = ask(snapshot(EXAMPLE))
    assert [(key, row.score, row.estimated_cost / 1e12) for key, row in rows(decision).items()] == [
        ("gpt-5-mini", 0.700, 0.00125),
        ("claude-haiku-4-5", 0.420, 0.0035),
        ("gpt-5", 0.400, 0.00625),
    ]
    assert route(decision) == ["gpt-5-mini", "claude-haiku-4-5", "gpt-5"]
    assert decision.sentence == "Selected gpt-5-mini (score 0.700), the best of 3 models."


@pytest.mark.parametrize(
    ("hint", "winner", "score"),
    [
        ({"strategy": "latency"}, "claude-haiku-4-5", 0.755),
        ({"strategy": "intelligence"}, "gpt-5", 0.700),
        ({"strategy": "cost"}, "gpt-5-mini", 0.850),
        ({"quality": "premium"}, "gpt-5", 0.700),
        ({"quality": "economy"}, "gpt-5-mini", 0.850),
    ],
)
def test_a_hint_changes_the_weights(hint, winner, score):
    decision = ask(snapshot(EXAMPLE), **hint)
    assert (route(decision)[0], decision.candidates[0].score) == (winner, score)


def test_weights_go_workspace_then_policy_then_caller():
    fast = {"weights": Weights(0, 1, 0)}
    premium = snapshot(EXAMPLE, policies=[Policy(preferred_tier="premium")], **fast)
    assert route(ask(snapshot(EXAMPLE, **fast)))[0] == "claude-haiku-4-5"
    assert route(ask(premium))[0] == "gpt-5"
    assert route(ask(premium, strategy="cost"))[0] == "gpt-5-mini"


@pytest.mark.parametrize("order", [1, -1])
def test_the_cheaper_wins_in_any_order_with_slashes_in_the_keys(order):
    models = [model("org/a-dear", 10), model("org/z-cheap", 1)][::order]
    assert route(ask(snapshot(models))) == ["org/z-cheap", "org/a-dear"]


@pytest.mark.parametrize(("age", "winner"), [(10, "b"), (301, "a")])
def test_affinity_breaks_a_tie_within_its_window(age, winner):
    assert route(ask(snapshot(TWINS), turns=(Turn("p/b", NOW - age, 100),)))[0] == winner


def test_affinity_never_overrides_a_clear_lead():
    decision = ask(snapshot(EXAMPLE), turns=(Turn("p/gpt-5", NOW, 0),))
    assert (route(decision)[0], rows(decision)["gpt-5"].score) == ("gpt-5-mini", 0.45)


@pytest.mark.parametrize(
    ("mode", "signal", "score"),
    [
        ("observe", Signal("down", 100), 0.7),
        ("auto", Signal("down", 100), 0.5),
        ("auto", Signal("degraded", 100), 0.6),
        ("auto", Signal("unknown", 100), 0.7),
        ("auto", Signal("down", 100, failure_rate=1, slowness=1), 0.4),
        ("auto", Signal("down", 19), 0.7),
        ("auto", Signal("down", 46), 0.7),
        ("auto", Signal("down", 47), 0.5),
    ],
)
def test_penalties_apply_only_in_auto_and_with_enough_samples(mode, signal, score):
    decision = ask(snapshot(EXAMPLE, adjustments=Mechanism(mode)), signals={"p/gpt-5-mini": signal})
    assert rows(decision)["gpt-5-mini"].score == score


def test_an_observed_penalty_is_recorded():
    penalty = rows(ask(snapshot(TWINS), signals={"p/a": Signal("down", 100)}))["a"].penalty
    assert (penalty.total, penalty.applied) == (0.2, False)


def test_a_cooldown_excludes_a_model_but_never_empties_the_field():
    cooling = Signal(cooling=True)
    assert route(ask(snapshot(TWINS), signals={"p/a": cooling})) == ["b"]
    both = ask(snapshot(TWINS), signals={"p/a": cooling, "p/b": cooling})
    assert (route(both), both.candidates[0].reason) == (["a", "b"], "cooldown_suppressed")
