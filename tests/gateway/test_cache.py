import json
import time

import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from routing.execution.cache import owner_of
from tests.support.install import eventually
from tests.support.provider import CUT, DONE, answer, chunk, completion, error, frame, stream
from tests.support.rig import MOVED, decision_of, in_memory_and_in_redis, served

pytestmark = in_memory_and_in_redis

TOOLS = [{"type": "function", "function": {"name": "pay", "parameters": {"type": "object"}}}]
CALL = {"id": "t1", "type": "function", "function": {"name": "pay", "arguments": '{"total": 12}'}}
ASKED, REWORDED, UNRELATED = (
    "How do I reset my password?",
    "How can I reset my password?",
    "Where is my order?",
)


@pytest.fixture(autouse=True)
def cache_on(rig):
    rig.apply(routing={"cache": {"enabled": True}})


def hit(response):
    assert response.is_success
    return response.headers.get("x-pointsman-cache")


def as_the_sdk_reads(response):
    *events, last = (each.removeprefix("data: ") for each in response.text.strip().split("\n\n"))
    assert (last, response.headers["content-type"]) == ("[DONE]", "text/event-stream; charset=utf-8")
    state = ChatCompletionStreamState()
    for event in events:
        state.handle_chunk(ChatCompletionChunk.model_validate_json(event))
    return state.get_final_completion()


def test_a_repeated_request_is_answered_from_the_cache_and_recorded_with_its_saving(rig, upstream):
    first, second = rig.call("big"), rig.call("big")
    assert (hit(first), hit(second), second.content, upstream.called) == (None, "hit", first.content, ["big"])
    record = rig.record(second)
    assert (record["status"], record["cost_usd"], record["saving_usd"]) == ("ok", 0, 0.0014)
    assert (record["served_by"], record["cache_hit"]["source"]) == ("big", decision_of(first))
    assert rig.api("/routing").json()["totals"]["cached"] == 1


def test_it_is_off_unless_the_workspace_or_a_policy_says_so_and_a_caller_can_opt_out(rig):
    def hits(**hints):
        return [hit(rig.call(text=str(hints), routing=hints)) for _ in range(2)][1]

    rig.apply(policies=[{"name": "private", "when": {"agent": "hr"}, "cache": False}])
    assert (hits(), hits(agent="hr"), hits(cache=False)) == ("hit", None, None)
    rig.apply(routing={"cache": ""}, policies=[{"name": "faq", "when": {"agent": "faq"}, "cache": True}])
    assert (hits(agent="other"), hits(agent="faq")) == (None, "hit")


@pytest.mark.parametrize(
    "change",
    [
        {"text": "hello"},
        {"temperature": 0.1},
        {"max_tokens": 5},
        {"user": "someone"},
        {"a_field_from_the_future": 1},
        {"tools": TOOLS},
        {"routing": MOVED},
        {"routing": {"max_cost_usd": 0.5}},
    ],
)
def test_anything_that_shapes_the_reply_is_a_miss(rig, change):
    rig.call("big")
    assert hit(rig.call("big", **change)) is None


def test_it_is_never_shared_between_keys_even_of_one_name(rig):
    rig.call()
    assert hit(rig.call(key=rig.new_key("app"))) is None


@pytest.mark.parametrize("with_usage", [False, True])
def test_a_cached_reply_is_served_as_a_valid_stream(rig, upstream, with_usage):
    upstream.scripts["small"] = answer(
        completion(content="Paying.", tool_calls=[CALL], finish_reason="tool_calls")
    )
    rig.call(tools=TOOLS)
    response = rig.call(tools=TOOLS, stream=True, stream_options={"include_usage": with_usage})
    reply = as_the_sdk_reads(response)
    [choice] = reply.choices
    assert (hit(response), choice.message.content, choice.finish_reason) == ("hit", "Paying.", "tool_calls")
    assert (choice.message.tool_calls[0].function.arguments, bool(reply.usage)) == (
        '{"total": 12}',
        with_usage,
    )


def test_a_streamed_reply_is_cached_whole(rig, upstream):
    begun = {"index": 0, **CALL, "function": {"name": "pay", "arguments": '{"total"'}}
    rest = {"index": 0, "function": {"arguments": ": 12}"}}
    parts = [chunk(role="assistant", content="Pay \ud83d"), chunk(role="assistant", content="\ude00")]
    upstream.scripts["small"] = stream(
        *parts, chunk(tool_calls=[begun]), chunk(tool_calls=[rest]), chunk("tool_calls"), DONE
    )
    rig.call(tools=TOOLS, stream=True)
    response = rig.call(tools=TOOLS)
    assert (
        hit(response)
        and ChatCompletion.model_validate(response.json()).choices[0].finish_reason == "tool_calls"
    )
    assert response.json()["choices"][0]["message"] == {
        "role": "assistant",
        "content": "Pay 😀",
        "tool_calls": [CALL],
    }


@pytest.mark.parametrize(
    "reply",
    [
        stream(chunk(content="Half"), CUT),
        stream(chunk("stop"), DONE),
        error(400),
        stream(chunk(content="Half"), DONE),
        stream(chunk("content_filter", content="Half"), DONE),
        stream(
            chunk(content="The "), chunk(content=[{"type": "reference"}]), chunk("stop", content="end"), DONE
        ),
        stream(
            frame({"choices": [{"delta": None, "message": {"content": "Hi"}, "finish_reason": "stop"}]}), DONE
        ),
    ],
)
def test_a_broken_or_empty_answer_is_never_cached(rig, upstream, reply):
    upstream.scripts["big"] = reply
    assert "internal_error" not in rig.call("big", stream=True).text
    upstream.scripts.clear()
    assert hit(rig.call("big", stream=True)) is None


def test_chunks_with_no_index_are_one_choice(rig, upstream):
    parts = [({"content": "One "}, None), ({"content": "two"}, "stop")]
    chunks = [
        frame({"citations": ["a"], "choices": [{"delta": delta, "finish_reason": end}]})
        for delta, end in parts
    ]
    upstream.scripts["small"] = stream(*chunks, DONE)
    rig.call(stream=True)
    reply = rig.call().json()
    assert ([each["message"]["content"] for each in reply["choices"]], reply["citations"]) == (
        ["One two"],
        ["a"],
    )


def test_an_answer_cut_short_is_kept_only_if_the_limit_was_the_callers(rig, upstream):
    upstream.scripts["small"] = answer(completion(content="Half", finish_reason="length"))
    capped = {"routing": {"max_cost_usd": 0.002}}
    assert [hit(rig.call(**each)) for each in [{"max_tokens": 5}] * 2 + [capped] * 2] == [
        None,
        "hit",
        None,
        None,
    ]


def test_an_escalated_answer_takes_the_place_of_the_rejected_one(rig):
    first = rig.call("big", routing=MOVED)
    assert hit(rig.call("big", routing=MOVED | {"escalate_from": decision_of(first)})) is None
    again = rig.call("big", routing=MOVED)
    assert (hit(again), served(again)) == ("hit", "big")


def test_a_fence_holds_for_a_cached_answer(rig, upstream):
    upstream.scripts["small"] = error(500)
    assert [(served(each), hit(each)) for each in (rig.call(), rig.call())] == [("mid", None), ("mid", "hit")]
    rig.apply(routing={"exclude_models": ["mid"]})
    assert served(rig.call()) == "big"


def test_a_reply_lasts_no_longer_than_the_lifetime_in_force(rig, monkeypatch):
    rig.call()
    rig.apply(routing={"cache": {"ttl_seconds": 10}})
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 11)
    assert hit(rig.call()) is None


def test_the_oldest_replies_make_room(rig, upstream):
    rig.apply(routing={"cache": {"max_mb": 1}})
    upstream.scripts["small"] = answer(completion(content="x" * 300_000))
    for text in "abcd":
        rig.call(text=text)
    assert [hit(rig.call(text=text)) for text in "dcba"] == ["hit", "hit", "hit", None]


def test_disabling_a_model_purges_its_replies_for_good(rig):
    def switch(on):
        rig.apply(models=[{"provider": "far", "key": "big", "enabled": on}])

    shelf = rig.services.shelf
    rig.wait(shelf.put("probe", b"it", owner_of(rig._controls.snapshot.models["far/big"]), 60, 2**20))
    rig.call("big"), rig.call("mid")
    switch(False)
    eventually(lambda: rig.wait(shelf.get("probe")) is None)
    switch(True)
    assert (hit(rig.call("big")), hit(rig.call("mid"))) == (None, "hit")


def test_a_hit_needs_no_budget_but_counts_as_a_request(rig):
    rig.call()
    rig.apply(budgets=[{"daily_usd": 0, "requests_per_minute": 1}])
    assert [rig.call().status_code for _ in range(2)] == [200, 429]


@pytest.fixture
def semantic(rig, upstream):
    upstream.vectors = {ASKED: [1, 0], REWORDED: [0.98, 0.199], UNRELATED: [0.96, -0.28]}
    options = {"provider": "far", "model": "embedder", "usd_per_mtok": 0.1}
    return lambda mode, **more: rig.apply(
        routing={"mechanisms": {"semantic_cache": options | {"mode": mode, **more}}}
    )


def test_the_semantic_cache_serves_what_is_alike_enough(rig, upstream, semantic):
    semantic("auto")
    responses = [
        rig.call("big", text) for text in (ASKED, REWORDED, UNRELATED, ASKED, "It cannot embed this")
    ]
    assert [hit(each) for each in responses] == [None, "similar", None, "hit", None]
    record = rig.record(responses[1])
    assert (record["cost_usd"], record["saving_usd"]) == (0.000001, 0.001399)
    assert record["cache_hit"]["similarity"] == pytest.approx(0.98, abs=0.002)
    semantic("auto", min_confidence=0.9)
    assert hit(rig.call("big", REWORDED)) is None


def test_it_never_serves_tools_other_system_prompts_numbers_word_orders_or_keys(rig, upstream, semantic):
    def under(system, text):
        return {"messages": [{"role": "system", "content": system}, {"role": "user", "content": text}]}

    semantic("auto")
    upstream.vectors |= {"Cancel order 17": [1, 1], "Cancel order 71": [1, 1]}
    upstream.vectors |= {"Dollars to euros": [0, 1], "Euros to dollars": [0, 1]}
    pairs = [
        ({"text": ASKED, "tools": TOOLS}, {"text": REWORDED, "tools": TOOLS}),
        (under("Be brief.", ASKED), under("Be kind.", REWORDED)),
        ({"text": "Dollars to euros"}, {"text": "Euros to dollars"}),
        ({"text": "Cancel order 17"}, {"text": "Cancel order 71"}),
        ({"text": ASKED}, {"text": REWORDED, "key": rig.admin}),
    ]
    assert [hit(rig.call(**each)) for pair in pairs for each in pair] == [None] * 10
    assert hit(rig.call(**under("Be brief.", REWORDED))) == "similar"


def test_a_fenced_provider_is_sent_nothing_to_embed(rig, upstream, semantic):
    semantic("auto")
    rig.apply(policies=[{"name": "near", "deny_providers": ["far"]}])
    assert (hit(rig.call(text=ASKED)), upstream.embedded) == (None, [])


def test_observing_serves_nothing_and_shows_the_would_be_hits(rig, upstream, semantic, admin):
    semantic("observe")
    responses = [rig.call("big", text) for text in (ASKED, REWORDED)]
    assert [hit(each) for each in responses] == [None, None]
    assert "would have served the same answer" in json.dumps(rig.record(responses[1])["events"])
    page = admin.get("/routing/").text
    assert "would have answered <strong>1</strong> call. On 1 of them" in page and "−$0.0014" in page
