import pytest

from routing.scoring.decision import Reference
from routing.scoring.field import GATES
from routing.scoring.request import Turn
from routing.scoring.snapshot import Conditions, Policy, TaskClass
from tests.support.scoring import CLASS, NOW, ask, model, route, rows, score, snapshot

MODELS = [model("small", 1), model("big", 10, quality_tier=5), model("bigger", 20, quality_tier=5)]
PROVEN = {"scores": {"small": score()}, "default_bar": 0.8}


def test_off_keeps_a_named_model_with_no_backups():
    decision = ask(snapshot(MODELS, **PROVEN), "big")
    assert (route(decision), decision.reason, decision.saving) == (["big"], "router_off", 0)


def test_shadow_acts_as_off_and_says_what_on_would_do():
    decision = ask(snapshot(MODELS, mode="shadow", **PROVEN), "big")
    assert (decision.mode, route(decision), route(decision.shadow)) == ("shadow", ["big"], ["small", "big"])


@pytest.mark.parametrize(("workspace", "held", "mode"), [("on", "shadow", "shadow"), ("off", "on", "off")])
def test_a_policy_can_lower_the_mode_but_never_raise_it(workspace, held, mode):
    assert ask(snapshot(MODELS, policies=[Policy(max_mode=held)], mode=workspace)).mode == mode


def test_a_callers_pin_beats_a_forced_model_which_applies_in_every_mode():
    forced = snapshot(MODELS, policies=[Policy(force_model="p/bigger")])
    assert route(ask(forced, "big")) == ["bigger"]
    pinned = ask(forced, "big", pin=True)
    assert (route(pinned), pinned.saving, pinned.reference) == (["big"], 0, Reference("p/big", "client"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"mode": "on"}, ["bigger"]),
        ({"mode": "off"}, ["big"]),
        ({"mode": "on", "exclude_models": frozenset({"p/bigger"})}, ["small", "big"]),
    ],
)
def test_a_class_pin_applies_only_when_on_and_unfenced(settings, expected):
    pinned = snapshot(MODELS, classes={CLASS: TaskClass(pin="p/bigger")}, **PROVEN, **settings)
    assert route(ask(pinned, "big")) == expected


def test_a_tool_loop_stays_on_its_model_while_the_mode_and_fences_allow():
    loop = {"tool_loop_model": "p/bigger"}
    assert route(ask(snapshot(MODELS, mode="on", **PROVEN), "big", **loop)) == ["bigger", "small", "big"]
    assert route(ask(snapshot(MODELS), **loop))[0] == "bigger"
    assert route(ask(snapshot(MODELS), "big", **loop)) == ["big"]
    assert "bigger" not in route(ask(snapshot(MODELS, exclude_models=frozenset({"p/bigger"})), **loop))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"usd_in": None}, "no_price"),
        ({"retires_at": NOW}, "retired"),
        ({"capabilities": frozenset({"tools"})}, "missing_capability"),
        ({"context": 1499}, "context_too_small"),
    ],
)
def test_match_drops_what_cannot_serve(fields, reason):
    decision = ask(snapshot([model("a", **fields), model("b", 0, context=1500)]), needs=frozenset({"vision"}))
    assert (route(decision), rows(decision)["a"].reason) == (["b"], reason)


def test_an_estimate_alone_does_not_refuse_a_named_model():
    tight = snapshot([model("a", context=1200)])
    assert route(ask(tight, "a", least_tokens=900)) == ["a"]
    assert ask(tight, "a", least_tokens=1300).reason == "no_candidates"
    assert ask(tight, least_tokens=900).reason == "no_candidates"


def test_each_gate_counts_what_it_removed_in_order():
    models = [
        model("unlisted", provider="out"),
        model("denied", 99, provider="bad"),
        model("dear", 99),
        model("unticked"),
        model("excluded"),
        model("nowhere"),
        model("abroad", region="europa"),
        model("fine", region="eu-west-1"),
    ]
    policy = Policy(
        allow_providers=frozenset({"p", "bad"}), deny_providers=frozenset({"bad"}), max_cost=10**10
    )
    fenced = snapshot(
        models,
        policies=[policy],
        allow_models=frozenset({"p/excluded", "p/nowhere", "p/abroad", "p/fine"}),
        exclude_models=frozenset({"p/excluded"}),
        residency=("eu",),
    )
    decision = ask(fenced)
    assert route(decision) == ["fine"]
    assert list(decision.removed_by(GATES).values()) == [0, 1, 1, 0, 1, 1, 1, 2]


def test_the_last_allow_list_replaces_denials_add_up_and_the_lower_cap_holds():
    models = [model(name, price, provider=name) for name, price in zip("abcde", (1, 1, 1, 1, 5), strict=True)]
    policies = [
        Policy(allow_providers=frozenset("a"), deny_providers=frozenset("b"), max_cost=2 * 10**9),
        Policy(allow_providers=frozenset("bcde"), deny_providers=frozenset("c"), max_cost=10**12),
        Policy(Conditions(agent="other"), deny_providers=frozenset("d")),
    ]
    assert route(ask(snapshot(models, policies=policies), max_cost=10**11)) == ["d"]
    assert route(ask(snapshot(models, policies=policies), max_cost=1)) == []


def test_a_policy_can_block_or_give_a_default_class():
    blocking = Policy(Conditions(env="prod", min_input_tokens=1000), block="Too long for prod.")
    field = snapshot(MODELS, policies=[Policy(task_class=CLASS), blocking], mode="on", **PROVEN)
    assert route(ask(field, "big", task_class=None))[0] == "small"
    assert ask(field, env="prod").sentence == "Too long for prod."


@pytest.mark.parametrize("pin", [True, False])
def test_a_fenced_named_model_is_refused_with_the_reason(pin):
    decision = ask(snapshot(MODELS, exclude_models=frozenset({"p/big"})), "big", pin=pin)
    assert decision.sentence == "No model can take this call: big is excluded (excluded)."


def test_an_empty_field_says_what_emptied_it():
    assert ask(snapshot([])).sentence == "No model is enabled."
    assert "each of 3 models would cost more than the cap" in ask(snapshot(MODELS), max_cost=1).sentence


def test_an_unknown_name_and_a_pin_on_auto_are_refused():
    assert ask(snapshot(MODELS), "other").reason == "model_not_found"
    assert ask(snapshot(MODELS), pin=True).reason == "nothing_to_pin"


def test_the_reference_is_the_callers_then_the_workspaces_then_the_strongest():
    chosen = snapshot(MODELS, reference_model="p/bigger")
    assert ask(chosen, "small").reference == Reference("p/small", "client")
    assert ask(chosen).reference == Reference("p/bigger", "workspace")
    assert ask(snapshot(MODELS)).reference == Reference("p/big", "strongest")
    assert ask(chosen, "small").saving_vs_strongest / 1e12 == 0.0135


def test_a_cost_cap_counts_every_choice():
    asked = {"output_tokens": 100, "output_limited": True, "max_cost": 2 * 10**9}
    assert route(ask(snapshot(MODELS), **asked)) == ["small"]
    assert route(ask(snapshot(MODELS), choices=128, **asked)) == []


def test_shadow_follows_the_conversation_that_on_would_have_had():
    field = snapshot([model("small", 5, cached=0.5), model("big", 10, cached=1)], mode="shadow", **PROVEN)
    history = {"tool_loop_model": "p/big", "turns": (Turn("p/big", NOW, 99_000, "big", "p/small"),)}
    assert route(ask(field, "big", input_tokens=100_000, **history).shadow)[0] == "small"
