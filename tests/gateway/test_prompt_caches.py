"""A provider's prompt cache counts in routing and in savings, though the caller sends no hint."""

import pytest

from routing.scoring.warmth import LASTING_REPEATS
from tests.support.provider import answer, completion
from tests.support.rig import MOVED, in_memory_and_in_redis, served
from tests.support.rows import model

HANDBOOK = "".join(f"Rule {number}: the handbook says many things. " for number in range(2000))
MARKER = {"cache_control": {"type": "ephemeral"}}


@pytest.fixture(autouse=True)
def cached_on_big(rig, upstream):
    """A prompt costs $0.30 on big, or $0.03 from its cache, and $0.10 on small, which has none."""
    rig.apply(models=[model("big", 3, 0, "far", usd_per_mtok_cached=0.3), model("small", 1, 0)])
    usage = {"prompt_tokens": 100_000, "completion_tokens": 1}
    upstream.scripts = {name: answer(completion(name, usage, content="Yes.")) for name in ("small", "big")}


def say(role, content):
    return {"role": role, "content": content}


def under_a_system_prompt(turn):
    return [say("system", HANDBOOK), say("user", f"Question {turn}")]


def in_one_message(turn):
    return [say("user", f"{HANDBOOK} Question {turn}")]


def in_a_conversation(turn):
    return [say("user", HANDBOOK), *[say("assistant", "Yes."), say("user", "And then?")] * turn]


def ask(rig, messages, name="big", key=None, **hints):
    return rig.call(name, key=key, messages=messages, routing=MOVED | hints)


@pytest.mark.parametrize("prompt", [under_a_system_prompt, in_one_message, in_a_conversation])
def test_a_prefix_that_comes_back_returns_to_the_named_models_cache(rig, prompt):
    assert [served(ask(rig, prompt(turn))) for turn in range(3)] == ["small", "big", "big"]


@in_memory_and_in_redis
def test_conversations_that_share_only_their_start_are_told_apart(rig):
    def conversation(subject, turn):
        return [say("system", HANDBOOK[:8000]), say("user", subject), *in_a_conversation(turn)]

    models = [served(ask(rig, conversation(subject, turn))) for turn in range(2) for subject in "AB"]
    assert models == ["small", "small", "big", "big"]
    assert served(ask(rig, conversation("A", 2), key=rig.new_key("other"))) == "small"


def test_a_named_conversation_returns_too(rig):
    models = [served(ask(rig, in_a_conversation(turn), conversation_id="c")) for turn in range(2)]
    assert models == ["small", "big"]


def test_the_reference_is_booked_with_the_cache_that_it_would_have_had(rig):
    first, *later = [rig.record(ask(rig, in_a_conversation(turn), "auto")) for turn in range(3)]
    assert (first["served_by"], first["saving_usd"]) == ("small", 0.2)
    assert [each["saving_usd"] for each in later] == pytest.approx([-0.07, -0.07], abs=0.004)


def test_a_marked_prefix_counts_from_its_first_call_and_only_up_to_its_marker(rig):
    rig.apply(models=[model("big", 3, 0, "far", traits=["cache_markers"])])

    def marked(text, rest):
        return [say("user", [{"type": "text", "text": text} | MARKER, {"type": "text", "text": rest}])]

    assert served(ask(rig, marked(HANDBOOK, "Why?"))) == "big"
    assert served(ask(rig, marked("Brief: " + HANDBOOK[:8000], HANDBOOK))) == "small"
    system = [{"type": "text", "text": "New: " + HANDBOOK} | MARKER]
    body = {"model": "big", "max_tokens": 99, "system": system, "messages": [say("user", "Why?")]}
    assert served(rig.post("/v1/messages", body | {"routing": MOVED})) == "big"


def test_a_model_that_caches_only_what_is_marked_gets_no_cache_for_the_rest(rig):
    rig.apply(models=[model("big", 3, 0, "far", traits=["cache_markers"])])
    records = [rig.record(ask(rig, in_a_conversation(turn))) for turn in range(2)]
    assert [(each["served_by"], each["saving_usd"]) for each in records] == [("small", 0.2)] * 2


def test_a_lasting_prefix_moves_to_a_cheaper_cache(rig):
    rig.apply(models=[model("small", 1, 0, usd_per_mtok_cached=0.1)])
    ask(rig, under_a_system_prompt(0), pin=True)
    models = [served(ask(rig, under_a_system_prompt(turn))) for turn in range(LASTING_REPEATS + 1)]
    assert models == ["big"] * (LASTING_REPEATS - 1) + ["small"] * 2


def test_a_shared_prefix_brings_no_affinity_and_no_loss_with_the_router_off(rig):
    rig.apply(routing={"mode": "off"})
    names = ("big", "small", "big", "auto")
    *named, auto = [rig.record(ask(rig, under_a_system_prompt(0), name)) for name in names]
    assert [each["saving_usd"] for each in named] == [0, 0, 0]
    assert not any(row["affinity"] for row in auto["candidates"])


def test_a_short_prompt_is_not_remembered(rig):
    assert [served(ask(rig, [say("user", HANDBOOK[:2500])])) for _ in range(2)] == ["small", "small"]
