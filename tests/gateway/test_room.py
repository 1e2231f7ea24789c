"""No move, window or cap may cut a prompt or an answer short unnoticed."""

import pytest

from console.gateway.choose import PATH
from tests.support.actions import import_scores
from tests.support.provider import answer, completion
from tests.support.rig import MOVED, refusal, served
from tests.support.rows import model, provider, score


def cut(reasoning=0, **usage):
    details = {"completion_tokens_details": {"reasoning_tokens": reasoning}}
    usage = {"prompt_tokens": 100, "completion_tokens": 4096} | details | usage
    return answer(completion("small", usage, "length", content="It begins"))


def reason_of(key, record):
    return next(row["reason"] for row in record["candidates"] if row["model"] == key)


def measured(key, output, reasoning):
    return score(key, age=0, tokens={"input": 500, "output": output, "reasoning": reasoning})


def test_a_call_is_not_moved_to_a_model_that_would_reason_its_limit_away(rig):
    import_scores(measured("small", 50, 900), measured("mid", 260, 0))
    rig.apply(models=[model("small", 0.1, 0.1)])
    record = rig.record(rig.call("big", routing=MOVED, max_tokens=200, stream=True))
    assert (record["served_by"], reason_of("small", record)) == ("mid", "no_room_to_answer")
    assert [served(rig.call("big", routing=MOVED, max_tokens=most)) for most in (2000, None)] == ["small"] * 2
    assert served(rig.call("small", routing=MOVED, max_tokens=200)) == "small"
    import_scores(measured("mid", 50, 900))
    rig.refresh()
    for name in ("big", "auto"):
        record = rig.record(rig.call(name, routing=MOVED, max_tokens=200))
        assert (record["served_by"], record["reason"]) == ("big", "proven_without_room")
    assert served(rig.call("mid", routing=MOVED, max_tokens=200)) == "small"  # it reasons no more than mid


def test_a_call_that_cannot_be_escalated_is_not_moved_to_a_lower_limit(rig):
    rig.apply(models=[model("small", max_output=4096)])
    calls = [rig.call("big", routing=MOVED, max_tokens=most, stream=True) for most in (30_000, 4096)]
    assert list(map(served, calls)) == ["mid", "small"]
    question = {"model": "big", "context_tokens": 9, "output_tokens": 30_000} | MOVED
    assert rig.post(PATH, question).json()["model_id"] == "mid"


@pytest.mark.parametrize(
    ("limit", "reply", "called"),
    [
        (30_000, cut(), ["small", "big"]),
        (None, cut(), ["small", "big"]),
        (4096, cut(reasoning=4000), ["small", "big"]),
        (4096, cut(completion_tokens=96, total_tokens=4196), ["small", "big"]),
        (4096, cut(), ["small"]),
    ],
)
def test_an_answer_with_less_room_than_its_caller_gave_is_escalated(rig, upstream, limit, reply, called):
    rig.apply(models=[model("small", max_output=4096)])
    upstream.scripts["small"] = reply
    record, escalated = rig.record(rig.call("big", routing=MOVED, max_tokens=limit)), "big" in called
    assert (upstream.called, record["saving_usd"] < 0) == (called, escalated)
    assert record["attempts"][0]["flaw"] == ("cut_short" if escalated else None)


def test_a_cut_answer_is_not_asked_again_of_a_model_with_no_more_room(rig, upstream):
    rig.apply(models=[model("small", max_output=4096), model("big", 10, 20, "far", max_output=4096)])
    upstream.scripts["small"] = cut()
    assert served(rig.call("big", routing=MOVED)) == "small"


def test_a_named_model_that_would_truncate_gets_no_benefit_of_the_doubt(rig, upstream):
    rig.apply(
        providers=[provider("home", upstream.url, kind="ollama")],
        models=[model("llama", provider="home", context=4096), model("refuser", context=4096)],
    )
    assert refusal(rig.call("llama", "word " * 6000)) == (400, "no_candidates")
    assert rig.call("llama", "word " * 3000, max_tokens=9000).is_success
    assert rig.call("refuser", "word " * 6000).is_success


def test_an_agent_that_gives_no_length_is_offered_no_smaller_window(rig):
    rig.apply(models=[model("small", context=4096)])
    unsized, sized = (rig.post(PATH, {"model": "big"} | MOVED | more) for more in ({}, {"context_tokens": 9}))
    assert (unsized.json()["model_id"], reason_of("small", unsized.json())) == ("mid", "context_too_small")
    assert sized.json()["model_id"] == "small"


@pytest.mark.parametrize("limit", [100, 100_000])
def test_a_cost_cap_is_sent_under_the_name_that_every_server_obeys(rig, upstream, limit):
    rig.apply(models=[model("small", max_output=900), model("picky", traits=["no_max_tokens"])])
    rig.call("small", max_completion_tokens=limit, routing={"max_cost_usd": 1})
    rig.call("picky", max_completion_tokens=limit, routing={"max_cost_usd": 1})
    assert [call.get("max_tokens") for call in upstream.calls] == [limit, None]
    assert [call["max_completion_tokens"] for call in upstream.calls] == [limit, limit]
