import json
import tomllib

import pytest
from django.core.exceptions import ValidationError

from console.accounts import changes
from console.accounts.models import ApiKey, Change
from console.actions import accounts, config, providers, routing
from console.gateway.controls import Key
from models_registry.models import Provider
from routing import signals
from routing.execution.cooldowns import Signals
from routing.policies.models import Policy
from tests.support.actions import apply, import_scores
from tests.support.forms import opened, submit
from tests.support.rows import model, provider, score


@pytest.fixture(autouse=True)
def workspace(db):
    apply(
        providers=[provider("home"), provider("abroad")],
        models=[model("small", 1, 2, "abroad"), model("big", 10, 20, "home")],
        aliases=[{"name": "best", "model": "big"}],
        routing={"mode": "on", "default_bar": 0.8},
    )
    import_scores(score("small"))


def decided(name="big", text="Hello", key="app", earlier=(), **hints):
    body = {"model": name, "messages": [{"role": "user", "content": text}, *earlier]}
    hints = {"task_class": "extraction"} | hints
    return routing.check(json.dumps(body).encode(), hints, Key(key, True)).decision


def order():
    return [policy.name for policy in Policy.objects.all()]


def test_a_policy_applies_to_the_calls_that_it_matches_and_the_decision_names_it():
    apply(policies=[{"name": "stay", "when": {"agent": "payroll"}, "allow_providers": ["home"]}])
    fenced, free = decided(agent="payroll"), decided(agent="faq")
    assert (fenced.route, fenced.policies) == (("home/big",), ("stay",))
    assert (free.chosen, free.policies) == ("abroad/small", ())
    assert decided("small", agent="payroll", pin="true").reason == "no_candidates"
    apply(policies=[{"name": "stay", "enabled": False}])
    assert decided(agent="payroll").chosen == "abroad/small"


@pytest.mark.parametrize(
    ("named", "blocked"), [("big", {"big", "home/big", "abroad/big", "best"}), ("best", {"best"})]
)
def test_no_other_name_of_a_model_escapes_a_policy(named, blocked):
    apply(policies=[{"name": "no", "when": {"model": named}, "block": "Not that one."}])
    apply(models=[model("big", 10, 20, "abroad")])
    names = ("big", "home/big", "abroad/big", "best", "small", "auto")
    assert {name for name in names if decided(name).reason == "blocked"} == blocked


def test_a_rule_about_a_class_holds_even_before_the_policy_that_gives_the_class():
    fence = {"name": "fence", "when": {"task_class": "extraction"}, "deny_providers": ["abroad"]}
    apply(policies=[fence, {"name": "default", "task_class": "extraction"}])
    assert decided("auto", task_class=None).route == ("home/big",)


def test_a_key_is_held_in_shadow_while_the_rest_is_on():
    apply(policies=[{"name": "careful", "when": {"key": "billing"}, "max_mode": "shadow"}])
    held = decided(key="billing")
    assert (held.chosen, held.shadow.chosen, decided().chosen) == ("home/big", "abroad/small", "abroad/small")
    assert held.sentence.startswith("A policy holds the router at shadow")


def test_a_share_of_conversations_is_routed_and_each_stays_on_its_side(monkeypatch):
    monkeypatch.setattr(signals, "for_decisions", lambda *_: Signals())  # there are none, and asking is slow

    def routed(percent, mode="on", **turn):
        apply(policies=[{"name": "roll-out", "on_percent": percent}], routing={"mode": mode})
        return {n for n in range(400) if decided(text=f"Ticket {n}", **turn).mode == "on"}

    later = [{"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "And then"}]
    assert 60 < len(routed(20)) < 100
    assert routed(20) == routed(20, earlier=later) < routed(50)
    assert len(routed(50, conversation_id="one")) in (0, 400)
    assert (routed(0), len(routed(100)), routed(100, "off")) == (set(), 400, set())


def test_a_file_merges_actions_takes_conditions_whole_and_sets_the_order():
    first = {
        "name": "a",
        "when": {"agent": "x", "env": "prod"},
        "max_cost_usd": 0.5,
        "preferred_tier": "Economy",
    }
    apply(policies=[first, {"name": "b", "block": "No."}, {"name": "c", "force_model": "big"}])
    apply(policies=[{"name": "c"}, {"name": "a", "when": {"agent": "y"}, "preferred_tier": "", "block": ""}])
    assert order() == ["c", "b", "a"]
    exported = config.export()
    assert tomllib.loads(exported)["policies"][2] == {
        "name": "a",
        "enabled": True,
        "when": {"agent": "y"},
        "max_cost_usd": 0.5,
    }
    assert config.apply("test", exported.encode())[0] == []


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({}, "at least one action"),
        ({"deny_providers": ["abraod"]}, "No provider is named “abraod”"),
        ({"force_model": "huge"}, "No model is named"),
        ({"block": "No.", "when": {"model": "huge"}}, "No model or alias"),
        ({"block": "No.", "when": {"agnet": "x"}}, "no such field"),
        ({"block": "No.", "when": {"min_input_tokens": 9, "max_input_tokens": 1}}, "more than the most"),
        ({"on_percent": 120}, "100"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rule, cause):
    with pytest.raises(ValidationError, match=cause):
        apply(policies=[{"name": "wrong", **rule}])


def test_what_a_policy_names_cannot_slip_away_from_it():
    key = ApiKey(name="billing")
    accounts.create_key("test", key)
    apply(policies=[{"name": "stay", "when": {"key": "billing"}, "deny_providers": ["abroad"]}])
    with pytest.raises(ValidationError, match="still name it: stay"):
        providers.remove_provider("test", Provider.objects.get(name="abroad"))
    apply(policies=[{"name": "force", "force_model": "best"}])
    with pytest.raises(ValidationError, match="still name it: force"):
        apply(aliases=[{"name": "best", "model": "auto"}])
    key.name = "invoicing"
    with pytest.raises(ValidationError, match="knows it by its name"):
        changes.save("test", key)


def test_the_editor_warns_once_of_a_rule_that_leaves_no_candidate(admin):
    rule = {"name": "nowhere", "deny_providers": ["home", "abroad"]}
    warned = submit(admin, "/policies/new/", **rule)
    assert "leaves no candidate" in warned.text and order() == []
    assert submit(admin, "/policies/new/", **rule, warned=warned.context["warning"]).status_code == 302
    assert "leaves no candidate" in admin.get("/policies/").text


def test_rules_are_edited_moved_and_switched_in_the_console_and_logged(admin):
    apply(
        policies=[
            {"name": "big", "force_model": "big"},
            {"name": "small", "force_model": "small", "on_percent": 0},
        ]
    )
    last = Policy.objects.last().pk
    assert decided().chosen == "abroad/small"
    admin.post("/policies/", {"up": last})
    assert (order(), decided().chosen) == (["small", "big"], "home/big")
    form = opened(admin, f"/policies/{last}/")
    admin.post(f"/policies/{last}/", form | {"when_env": "prod"})
    assert "Someone else changed this" in admin.post(f"/policies/{last}/", form | {"when_env": "dev"}).text
    admin.post("/policies/", {"disable": last})
    assert [(change.action, change.after) for change in Change.objects.all()[:3]] == [
        ("changed", {"enabled": False}),
        ("changed", {"when.env": "prod"}),
        ("reordered", {"order": ["small", "big"]}),
    ]


def test_a_roll_out_tells_calls_apart_by_their_pictures(rig):
    rig.apply(policies=[{"name": "half", "on_percent": 50}])

    def mode(number):
        content = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{number}"}}]
        body = {"model": "big", "messages": [{"role": "user", "content": content}]}
        return rig.api("/routing/check", body).json()["mode"]

    assert 10 < [mode(number) for number in range(40)].count("on") < 30
