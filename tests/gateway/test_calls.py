import json
import threading
import time

import pytest

from tests.support.install import bearer
from tests.support.provider import DONE, USAGE, answer, chunk, completion, frame, stream

HELLO = [{"role": "user", "content": "Hello"}]
EXTRACTION = {"routing": {"task_class": "extraction"}}
TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]


def test_a_plain_call_with_the_official_sdk(gateway, upstream):
    raw = gateway.sdk(gateway.caller).chat.completions.with_raw_response.create(model="auto", messages=HELLO)
    assert raw.parse().choices[0].message.content == "Hello from small"
    assert raw.headers["x-pointsman-model"] == "small"
    assert upstream.headers[0]["Authorization"] == "Bearer provider-secret"
    record = gateway.record(raw)
    assert (record["status"], record["served_by"], record["usage_estimated"]) == ("ok", "small", False)
    assert (record["usage"]["input"], record["usage"]["output"]) == (100, 20)
    assert (record["cost_usd"], record["reference_cost_usd"], record["saving_usd"]) == (
        0.00014,
        0.0014,
        0.00126,
    )


def test_a_stream_has_its_real_usage_recorded_though_the_caller_did_not_ask(gateway):
    chunks = gateway.sdk(gateway.caller).chat.completions.create(model="auto", messages=HELLO, stream=True)
    assert "".join(each.choices[0].delta.content or "" for each in chunks) == "Hello from small"
    record = gateway.record(chunks.response)
    assert (record["cost_usd"], record["usage_estimated"]) == (0.00014, False)


def test_a_caller_who_asks_for_usage_gets_it(gateway):
    create = gateway.sdk(gateway.caller).chat.completions.create
    *_, last = create(model="auto", messages=HELLO, stream=True, stream_options={"include_usage": True})
    assert last.usage.total_tokens == 120


def test_a_stream_reaches_the_caller_as_it_comes(gateway, upstream):
    seen = threading.Event()
    upstream.scripts["small"] = stream(chunk(content="first"), seen, chunk(content="second"), DONE)
    chunks = gateway.sdk(gateway.caller).chat.completions.create(model="auto", messages=HELLO, stream=True)
    assert next(chunks).choices[0].delta.content == "first"
    assert gateway.api(
        f"/routing/decisions/{chunks.response.headers['x-pointsman-decision']}", gateway.admin
    ).is_error
    seen.set()
    assert [each.choices[0].delta.content for each in chunks] == ["second"]


def test_streams_reuse_their_connection_to_the_provider(gateway, upstream):
    upstream.scripts["small"] = stream(chunk(content="a"), DONE, 0.002)
    for _ in range(20):
        gateway.call(stream=True)
    assert len(upstream.connections) < 10


def test_unknown_fields_pass_both_ways_and_hints_do_not(gateway, upstream):
    reply = completion(content="ok") | {"timings": {"ms": 1.5}}
    upstream.scripts["small"] = answer(reply)
    extra = {"top_k": 5, "seed": 2**70, "vendor": {"deep": [None, 0.1, "é"]}}
    response = gateway.call(routing={"agent": "a"}, headers={"X-Pointsman-Env": "prod"}, **extra)
    assert upstream.calls == [{"model": "small", "messages": HELLO, **extra}]
    assert not [name for name in upstream.headers[0] if "pointsman" in name.lower()]
    assert response.json() == reply


@pytest.mark.parametrize("hints", [EXTRACTION, {"headers": {"X-Pointsman-Task-Class": "Extraction"}}])
def test_evidence_moves_a_named_call(gateway, hints):
    response = gateway.call("big", **hints)
    record = gateway.record(response)
    assert response.json()["model"] == response.headers["x-pointsman-model"] == "small"
    assert (record["routed"], record["changed"]) == (True, True)
    assert record["reference"] == {"model": "big", "source": "client"}


@pytest.mark.parametrize("name", ["big", "local/big", "best"])
def test_a_pinned_name_is_kept_and_saves_nothing(gateway, name):
    record = gateway.record(gateway.call(name, headers={"X-Pointsman-Pin": "true"}, **EXTRACTION))
    assert (record["served_by"], record["saving_usd"], record["backups"]) == ("big", 0, [])


def test_a_keys_class_is_a_default_and_its_agent_and_env_are_fixed(gateway):
    key = gateway.live_key("caller", "--task-class", "extraction", "--agent", "billing", "--env", "prod")
    record = gateway.record(gateway.chat(key, "big", routing={"agent": "other", "env": "dev"}))
    assert (record["served_by"], record["agent"], record["env"]) == ("small", "billing", "prod")
    assert gateway.chat(key, "big", routing={"task_class": "poetry"}).json()["model"] == "big"


def test_an_image_needs_vision_and_its_bytes_are_not_text(gateway):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 500_000}}
    response = gateway.call(
        messages=[{"role": "user", "content": [{"type": "text", "text": "What?"}, image]}]
    )
    record = gateway.record(response)
    assert record["served_by"] == "mid"
    assert 1000 < record["input_tokens"] < 1200


def test_a_tool_loop_stays_on_the_model_that_began_it(gateway, upstream):
    call = {"id": "call_77", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    upstream.scripts = {"small": answer({}, 500), "mid": answer(completion(tool_calls=[call]))}
    assert gateway.call(tools=TOOLS).json()["choices"][0]["message"]["tool_calls"] == [call]
    upstream.scripts = {}
    result = {"role": "tool", "tool_call_id": "call_77", "content": "42"}
    history = [*HELLO, {"role": "assistant", "content": None, "tool_calls": [call]}, result]
    assert gateway.record(gateway.call(tools=TOOLS, messages=history))["served_by"] == "mid"
    assert gateway.call(tools=TOOLS, messages=history + HELLO).json()["model"] == "mid"
    ended = [*history, {"role": "assistant", "content": "It is 42."}, *HELLO]
    assert gateway.call(tools=TOOLS, messages=ended).json()["model"] == "small"


def test_the_reference_gets_the_prefix_that_a_switch_threw_away(gateway):
    long = {"messages": [{"role": "user", "content": "word " * 200}]}
    gateway.call("big", routing={"conversation_id": "c1"}, **long)
    record = gateway.record(
        gateway.call("big", routing={"conversation_id": "c1", "task_class": "extraction"}, **long)
    )
    assert (record["served_by"], record["reference_cost_usd"]) == ("small", 0.0005)  # 100 cached and 20 out


def test_openai_gets_the_output_limit_under_its_newer_name(gateway, upstream):
    assert gateway.call("org/reasoner", max_tokens=9).headers["x-pointsman-model"] == "org/reasoner"
    gateway.call("small", max_tokens=9)
    limits = [{name: call[name] for name in call if name.startswith("max_")} for call in upstream.calls]
    assert limits == [{"max_completion_tokens": 9}, {"max_tokens": 9}]


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": -5, "completion_tokens": 1}, "much"])
def test_missing_usage_is_estimated_and_marked(gateway, upstream, usage):
    upstream.scripts["small"] = answer(completion(usage=usage, content="word " * 100))
    record = gateway.record(gateway.call())
    assert (record["status"], record["usage_estimated"]) == ("ok", True)
    assert 90 < record["usage"]["output"] < 160


def test_repeated_usage_is_not_summed(gateway, upstream):
    usages = [frame({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": n}}) for n in (1, 2)]
    upstream.scripts["small"] = stream(chunk(content="a"), *usages, DONE)
    assert gateway.record(gateway.call(stream=True))["usage"]["output"] == 2


def test_models_lists_what_can_be_named(gateway):
    models = gateway.sdk(gateway.caller).models
    expected = {"auto", "best", "small", "mid", "big", "impatient", "org/reasoner", "ghost"}
    assert {each.id for each in models.list()} == expected
    assert models.retrieve("org/reasoner").owned_by == "strict"
    assert gateway.http.get("/v1/models/sleeping", headers=bearer(gateway.caller)).status_code == 404


def test_no_prompt_reply_or_secret_is_stored_or_logged(gateway, upstream):
    prompt = [{"role": "user", "content": "PRIVATE-PROMPT"}]
    upstream.scripts = {
        "small": answer({"error": {"message": "PRIVATE-PROMPT is odd", "code": "PRIVATE-PROMPT"}}, 500),
        "mid": answer(completion(content="PRIVATE-REPLY")),
    }
    assert "PRIVATE" not in json.dumps(gateway.record(gateway.call(messages=prompt)))
    stored = b"".join(path.read_bytes() for path in [gateway.log, *gateway.home.rglob("*")] if path.is_file())
    for secret in ("PRIVATE-", "provider-secret", gateway.caller):
        assert secret.encode() not in stored


def test_a_callers_own_change_of_model_is_not_the_routers_loss(gateway):
    for name in ("small", "big"):
        response = gateway.call(name, routing={"conversation_id": "c2"})
    assert gateway.record(response)["saving_usd"] == 0


def test_an_output_limit_is_lowered_for_the_routers_choice_but_not_for_the_callers(gateway, upstream):
    gateway.call(max_tokens=50_000)
    gateway.call("small", max_tokens=50_000)
    assert [(call["model"], call["max_tokens"]) for call in upstream.calls] == [
        ("small", 4000),
        ("small", 50_000),
    ]


def test_a_caller_who_stops_at_the_finish_reason_has_a_complete_record(gateway, upstream):
    upstream.scripts["small"] = stream(chunk(content="a"), chunk("stop"), 0.2, frame({"usage": USAGE}), DONE)
    with gateway.sdk(gateway.caller).chat.completions.create(
        model="auto", messages=HELLO, stream=True
    ) as chunks:
        next(each for each in chunks if each.choices[0].finish_reason)
    record = gateway.record(chunks.response)
    assert (record["status"], record["usage_estimated"]) == ("ok", False)


def test_a_stream_of_one_chunk_is_still_a_stream_even_with_half_an_emoji(gateway, upstream):
    upstream.scripts["small"] = stream(chunk("stop", content="\ud83d"), DONE)
    response = gateway.call(stream=True)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert (response.content, response.headers["x-pointsman-model"]) == (
        chunk("stop", content="\ud83d") + DONE,
        "small",
    )


def test_a_slow_reader_does_not_time_the_provider_out(gateway, upstream):
    upstream.scripts["impatient"] = stream(*[chunk(content="x" * 100_000)] * 150, DONE)
    with gateway.sdk(gateway.caller).chat.completions.create(
        model="impatient", messages=HELLO, stream=True
    ) as chunks:
        time.sleep(1)
        assert len(list(chunks)) == 150


@pytest.mark.parametrize("limit", [{}, {"max_completion_tokens": 100, "max_tokens": 100_000}, {"n": 3}])
@pytest.mark.parametrize("text", ["Hello", "日本語" * 100])
def test_a_cost_cap_bounds_a_call_that_uses_all_the_room_that_it_is_given(gateway, upstream, limit, text):
    def verbose(body):
        output = (body.get("max_tokens") or body.get("max_completion_tokens") or 100_000) * body.get("n", 1)
        return answer(
            completion(content="…", usage={"prompt_tokens": len(text.encode()), "completion_tokens": output})
        )

    upstream.scripts["big"] = verbose
    messages = [{"role": "user", "content": text}]
    record = gateway.record(gateway.call("big", messages=messages, routing={"max_cost_usd": 0.06}, **limit))
    assert record["status"] == "ok" and record["cost_usd"] <= record["max_cost_usd"] == 0.06
    assert record["attempts"][0]["output_limit"] >= limit.get("max_completion_tokens", 500)


def test_a_cap_that_the_model_cannot_reach_changes_nothing_in_the_request(gateway, upstream):
    gateway.call("small", routing={"max_cost_usd": 1})
    assert "max_tokens" not in upstream.calls[0]


def test_a_cap_adds_no_limit_that_a_server_of_unknown_limits_would_refuse(gateway, upstream):
    gateway.call("big", routing={"max_cost_usd": 1})
    assert upstream.calls[0]["max_tokens"] == 4096


def test_a_backup_gets_only_what_failed_attempts_left_of_the_cap(gateway, upstream):
    upstream.scripts["small"] = answer(
        {"usage": {"prompt_tokens": 10, "completion_tokens": 1495}, "error": "Lost"}
    )
    response = gateway.call(routing={"max_cost_usd": 0.003})
    assert (response.status_code, upstream.called) == (502, ["small"])
