import json

import pytest

from routing.ledger import queries
from routing.ledger.waterfall import Waterfall
from tests.support.actions import import_scores
from tests.support.callers import SCHEMA
from tests.support.provider import answer, completion
from tests.support.rig import refusal, served
from tests.support.rows import model, provider, score
from tests.support.vendors import Script, messages

USER = {"role": "user", "content": "Hello"}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
TO_IT = {"task_class": "moved"}
LONG = "The handbook says many things about many subjects. " * 200


@pytest.fixture
def moving_to(rig, vendors):
    """In the class `moved`, calls to big go to this model."""

    def arrange(key, at, **fields):
        import_scores(score(key, task_class="moved"))
        rig.apply(models=[model(key, provider=at, **fields)])

    return arrange


def adapted(rig, response):
    assert response.is_success, response.text
    return rig.record(response)["attempts"][-1]["adapted"]


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        (
            "/v1/messages",
            {
                "model": "messages",
                "max_tokens": 9,
                "messages": [USER],
                "temperature": 0.3,
                "thinking": {"type": "adaptive"},
                "tools": [{"type": "web_search_20250305", "name": "web_search"}],
            },
            {"anthropic-version": "2023-06-01", "anthropic-beta": "a,b"},
        ),
        (
            "/v1/responses",
            {
                "model": "responses",
                "input": "Hello",
                "previous_response_id": "resp_0",
                "tools": [{"type": "web_search"}],
            },
            {},
        ),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_one_protocol_on_both_sides_loses_nothing(rig, vendors, path, body, headers, streamed):
    vendors.checks, body = False, body | {"a_new_field": [None], "stream": streamed}
    response = rig.post(path, body | {"routing": {"agent": "a"}}, {"x-api-key": rig.key} | headers)
    assert (vendors.body, "from_the_future" in response.text, adapted(rig, response)) == (body, True, [])
    assert all(vendors.requests[-1].headers[name] == value for name, value in headers.items())
    assert rig.key not in str(dict(vendors.requests[-1].headers))


def test_a_moved_call_is_fitted_to_its_model_and_a_named_one_is_left_alone(rig, vendors, moving_to):
    moving_to("picky", "oai", max_output=40, traits=["no_sampling", "no_effort_minimal", "no_effort_none"])
    asked = {"temperature": 0.2, "reasoning_effort": "minimal", "n": 1, "max_tokens": 90}
    assert adapted(rig, rig.call("big", routing=TO_IT, **asked)) == ["output_limit", "temperature", "effort"]
    assert vendors.body == {
        "model": "picky",
        "messages": [USER],
        "reasoning_effort": "low",
        "max_completion_tokens": 40,
    }
    assert (adapted(rig, rig.call("picky", **asked)), vendors.body["temperature"]) == ([], 0.2)


def test_roles_ids_and_signatures_are_fitted(rig, vendors, moving_to, upstream):
    vendors.checks = False
    call = {
        "id": "toolu_01" + "x" * 40,
        "type": "function",
        "function": {"name": "weather", "arguments": "{}"},
    }
    history = [
        {"role": "developer", "content": "Be brief."},
        USER,
        {"role": "assistant", "tool_calls": [call]},
    ]
    history.append({"role": "tool", "tool_call_id": call["id"], "content": "Sunny"})
    rig.apply(providers=[provider("google", upstream.url, kind="gemini")])
    moving_to("flash", "google", traits=["short_tool_ids"])
    response = rig.call("big", routing=TO_IT, messages=history, tools=TOOLS)
    assert adapted(rig, response) == ["developer_role", "signatures", "tool_call_ids"]
    system, _, assistant, tool = vendors.body["messages"]
    [sent] = assistant["tool_calls"]
    assert (system["role"], len(sent["id"]), tool["tool_call_id"]) == ("system", 9, sent["id"])
    assert "thought_signature" in sent["extra_content"]["google"]


def test_what_a_translation_leaves_out_is_named_but_never_in_the_callers_words(rig, vendors):
    schema = {"type": "object", "properties": {"age": {"type": "integer", "minimum": 0}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "it", "schema": schema}}
    response = rig.call("messages", temperature=1.5, seed=1, response_format=wanted, **{"my secret": 1})
    assert adapted(rig, response) == ["other_fields", "seed", "temperature", "schema"]
    sent = vendors.body["output_config"]["format"]["schema"]
    assert (sent["additionalProperties"], vendors.body["max_tokens"]) == (False, 4096)
    assert sent["properties"]["age"] == {"type": "integer", "description": 'It must also meet: {"minimum":0}'}


def test_tools_go_by_the_responses_api_where_a_model_needs_it(rig, vendors):
    rig.apply(models=[model("thinker", provider="oai", traits=["responses_for_tools"])])
    rig.call("thinker"), rig.call("thinker", tools=TOOLS)
    assert ([each.wire for each in vendors.requests], vendors.body["store"]) == (["chat", "responses"], False)


@pytest.mark.parametrize(
    ("at", "traits", "asked", "reliance"),
    [
        ("claude", ["no_forced_tool"], {"tools": TOOLS, "tool_choice": "required"}, "forced_tool"),
        ("claude", ["no_prefill"], {"messages": [USER, {"role": "assistant", "content": "It"}]}, "last_word"),
        ("claude", [], {"response_format": {"type": "json_object"}}, "any_json"),
        ("claude", [], {"n": 2}, "chat"),
        ("claude", [], {"tools": TOOLS, "tool_choice": "auto", "logprobs": True}, "chat"),
        ("oai", ["responses_only"], {"max_tokens": 5}, "short_limit"),
        ("aws", [], {"tools": [{"type": "function", "function": {"name": "a" * 65}}]}, "long_tool_names"),
        ("oai", ["no_stop"], {"stop": "."}, "stop"),
        (
            "aws",
            [],
            {
                "messages": [
                    {
                        "role": "user",
                        "content": [{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}],
                    }
                ]
            },
            "image_urls",
        ),
    ],
)
def test_a_model_that_cannot_honour_a_call_drops_at_match(rig, moving_to, at, traits, asked, reliance):
    moving_to("lesser", at, traits=traits)
    assert served(rig.call("big", routing=TO_IT)) == "lesser"
    record = rig.record(rig.call("big", routing=TO_IT, **asked))
    reason = next(row["reason"] for row in record["candidates"] if row["model"] == "lesser")
    assert (record["served_by"], reason, record["relies_on"]) == ("big", "cannot_honour", [reliance])


def test_a_named_model_is_refused_only_for_what_it_cannot_be_told(rig, vendors):
    assert adapted(rig, rig.call("messages", response_format={"type": "json_object"})) == [
        "json_by_instruction"
    ]
    refused = rig.post(
        "/v1/responses", {"model": "messages", "input": "Hi", "tools": [{"type": "web_search"}]}
    )
    assert refusal(refused) == (400, "no_candidates") and "only the Responses API has" in refused.text


def test_a_response_that_may_be_followed_up_stays_with_the_provider_that_stores_it(rig, vendors, moving_to):
    def ask(**fields):
        return rig.post("/v1/responses", {"model": "dear", "input": "Hello", "routing": TO_IT} | fields)

    rig.apply(models=[model("dear", 50, 50, "oai")])
    moving_to("cheapest", "claude", usd_per_mtok_in=0.1, usd_per_mtok_out=0.1)
    moving_to("cheaper", "oai")
    stored, unstored = ask(), ask(store=False)
    followed = ask(previous_response_id=stored.json()["id"])
    assert [served(each) for each in (stored, unstored, followed)] == ["cheaper", "cheapest", "cheaper"]
    assert "Send the whole conversation" in ask(previous_response_id=unstored.json()["id"]).text
    assert refusal(ask(background=True)) == (400, "unsupported")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages", {}),
        (
            "/v1/messages",
            {"model": "chat", "messages": [{"role": "user", "content": [{"type": "tool_use"}]}]},
        ),
        ("/v1/messages", {"model": "chat", "messages": [USER], "tools": 3}),
        ("/v1/responses", {"model": "chat", "input": [7]}),
        (
            "/v1/responses",
            {"model": "chat", "input": [{"type": "reasoning", "encrypted_content": "pointsman:?"}]},
        ),
        (
            "/v1/chat/completions",
            {"model": "converse", "messages": [{"role": "assistant", "tool_calls": [1]}]},
        ),
    ],
)
def test_a_malformed_request_gets_a_400_and_reaches_nobody(rig, vendors, path, body):
    assert (rig.post(path, body).status_code, vendors.requests) == (400, [])


def test_the_anthropic_sdk_lists_models_and_counts_tokens(rig, vendors):
    client = rig.sdks()[1].with_options(_extra_kwargs={"_strict_response_validation": False})
    assert "converse" in [each.id for each in client.models.list()]
    assert 0 < client.messages.count_tokens(model="auto", messages=[USER]).input_tokens < 20


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({}, 0.054399),
        ({"cache_creation": {"ephemeral_1h_input_tokens": 12_304}}, 0.082083),
        (
            {
                "iterations": [
                    {"type": "compaction", "input_tokens": 1000},
                    {"type": "message", "input_tokens": 3},
                ]
            },
            0.057399,
        ),
    ],
)
def test_writes_to_anthropics_cache_are_billed(rig, vendors, upstream, usage, cost):
    rig.apply(models=[model("sonnet", 3, 15, "claude", usd_per_mtok_cache_write=3.75)])
    usage = usage | {"input_tokens": 3, "cache_creation_input_tokens": 12_304, "output_tokens": 550}
    upstream.routes["/v1/messages"] = lambda *_: answer(messages(Script(), "sonnet")[0] | {"usage": usage})
    assert rig.record(rig.call("sonnet"))["cost_usd"] == cost


def with_handbook(rig, question, name="messages"):
    return rig.call(
        name, messages=[{"role": "system", "content": LONG}, {"role": "user", "content": question}]
    )


def test_markers_are_observed_first_and_then_booked_in_the_waterfall(rig, vendors, admin):
    for number in range(6):
        with_handbook(rig, f"Question {number}")
    rig.refresh()
    assert not any(b"cache_control" in each.raw for each in vendors.requests)
    assert "would have marked <strong>3</strong> calls" in admin.get("/routing/").text
    rig.apply(routing={"mechanisms": {"cache_markers": {"mode": "auto"}}})
    record = rig.record(with_handbook(rig, "Another"))
    assert (
        "cache_control" in vendors.body["system"][0],
        "cache_control" in str(vendors.body["messages"]),
    ) == (True, False)
    bars = Waterfall.of(queries.totals(queries.Period.of()))
    assert (record["saving_usd"], bars.caching, bars.routing) == (0.000017, -17 * 10**6, 0)


def test_a_growing_conversation_is_marked_at_its_end_unless_its_caller_has_marked_it(rig, vendors):
    rig.apply(
        models=[model("converse", provider="aws", traits=["cache_markers"])],
        routing={"mechanisms": {"cache_markers": {"mode": "auto"}}},
    )
    history, marked = [{"role": "user", "content": LONG}], []
    for _ in range(5):
        rig.call("converse", messages=history)
        marked.append("cachePoint" in str(vendors.body["messages"][-1]))
        history += [{"role": "assistant", "content": "Yes."}, USER]
    assert marked == [False, False, False, True, True]
    system = [{"type": "text", "text": LONG, "cache_control": {"type": "ephemeral"}}]
    response = rig.post(
        "/v1/messages", {"model": "converse", "max_tokens": 9, "system": system, "messages": [USER]}
    )
    assert (adapted(rig, response), json.dumps(vendors.body).count("cachePoint")) == ([], 1)


@pytest.mark.parametrize("field", ["fallbacks", "models"])
def test_a_providers_own_fall_backs_are_refused(rig, vendors, field):
    assert refusal(rig.call("chat", **{field: ["big"]})) == (400, "unsupported")


def test_a_models_own_tool_loop_comes_back_to_it_untouched(rig, upstream):
    call = {
        "id": "functions.weather:0",
        "type": "function",
        "function": {"name": "weather", "arguments": "{}"},
    }
    call["extra_content"] = {"google": {"thought_signature": "abc"}}
    upstream.scripts["small"] = answer(completion(tool_calls=[call]))
    rig.call(tools=TOOLS)
    history = [
        USER,
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "Sun"},
    ]
    rig.call(tools=TOOLS, messages=history)
    assert upstream.calls[-1]["messages"] == history


def test_thinking_goes_with_the_edit_that_needs_it(rig, vendors, moving_to):
    vendors.checks = False
    moving_to("haiku", "claude", traits=["no_adaptive_thinking"])
    body = {"model": "big", "max_tokens": 99, "messages": [USER], "routing": TO_IT, "speed": "fast"}
    body |= {
        "thinking": {"type": "adaptive"},
        "context_management": {"edits": [{"type": "clear_thinking_20251015"}]},
    }
    assert adapted(rig, rig.post("/v1/messages", body)) == ["thinking", "speed"]
    assert vendors.body["context_management"] == {"edits": []}
    assert refusal(rig.post("/v1/messages", body | {"thread": {"type": "continue"}})) == (
        400,
        "no_candidates",
    )


def test_stored_state_stays_with_its_provider_and_under_its_cap(rig, vendors, upstream):
    def ask(name, **fields):
        return rig.post("/v1/responses", {"model": name, "input": "Hello", **fields})

    rig.apply(
        providers=[provider("other", upstream.url, kind="openai")], models=[model("free", 0, 0, "other")]
    )
    stored = ask("responses").json()["id"]
    assert served(ask("auto", previous_response_id=stored, routing=TO_IT)) == "responses"
    assert refusal(ask("auto", previous_response_id="resp_unknown")) == (400, "no_candidates")
    capped = ask(
        "responses", previous_response_id=stored, max_output_tokens=20, routing={"max_cost_usd": 0.01}
    )
    assert refusal(capped) == (400, "no_candidates")


def test_a_cut_stream_keeps_the_input_usage_that_it_opened_with(rig, vendors):
    vendors.script = Script(breaks="cut")
    record = rig.record(rig.call("messages", stream=True))
    assert (record["usage"]["input"], record["usage"]["cached"], record["usage_estimated"]) == (100, 30, True)


@pytest.mark.parametrize("wire", ["messages", "converse"])
@pytest.mark.parametrize(
    "history", [[{"role": "system", "content": "Hi"}], [{"role": "assistant", "content": "Hi"}, USER]]
)
def test_the_user_speaks_first_where_that_is_required(rig, vendors, wire, history):
    assert adapted(rig, rig.call(wire, messages=history)) == ["opening"]
    assert vendors.body["messages"][0]["role"] == "user"


PDF = {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,AAAA"}}
AUDIO = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
STRICT = [{"type": "function", "function": TOOLS[0]["function"] | {"strict": True}}]
MARKER = {"cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize("part", [PDF, AUDIO, {"type": "video_url", "video_url": {"url": "data:,"}}])
def test_a_file_or_audio_goes_only_to_its_named_model_or_one_that_takes_it(rig, part):
    rig.apply(models=[model("small", capabilities=[]), model("mid", 2, 4, traits=["takes_audio"])])
    asked = {"messages": [{"role": "user", "content": [part]}]}
    calls = [rig.call(name, routing={"task_class": "extraction"}, **asked) for name in ("auto", "big")]
    assert [*map(served, calls), served(rig.call("small", **asked))] == ["mid", "mid", "small"]


@pytest.mark.parametrize("at", ["claude", "aws"])
def test_strict_tools_are_not_moved_to_where_they_are_not_enforced(rig, moving_to, at):
    moving_to("lesser", at, usd_per_mtok_in=0.5)
    assert served(rig.call("big", routing=TO_IT, tools=STRICT)) == "big"
    assert served(rig.call("converse", routing=TO_IT, tools=STRICT)) == "lesser"  # it loses nothing
    rig.apply(routing={"allow_models": ["lesser"]})
    assert adapted(rig, rig.call("auto", tools=STRICT)) == ["strict"]


def test_strict_tools_and_thinking_move_between_claude_models_as_they_came(rig, vendors, moving_to):
    moving_to("haiku", "claude", usd_per_mtok_in=0.5)
    thought = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
        {"type": "text", "text": "Yes."},
    ]
    body = {"max_tokens": 99, "messages": [USER, {"role": "assistant", "content": thought}, USER]}
    body["tools"] = [{"name": "weather", "input_schema": SCHEMA, "strict": True}]
    rig.post("/v1/messages", body | {"model": "messages", "routing": TO_IT})
    assert vendors.body == body | {"model": "haiku"}


def marked_everywhere():
    call = {"id": "t1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    marked, plain = [{"type": "text", "text": "Keep"} | MARKER], [{"type": "text", "text": "Ask"}]
    return [
        {"role": "system", "content": marked},
        {"role": "user", "content": marked + plain},
        {"role": "assistant", "tool_calls": [call]} | MARKER,
        {"role": "tool", "tool_call_id": "t1", "content": marked},
    ]


def test_a_chat_callers_markers_reach_bedrock_where_they_stood(rig, vendors):
    asked = {"messages": marked_everywhere(), "tools": TOOLS}
    assert adapted(rig, rig.call("converse", **asked)) == ["cache_control"]
    assert "cachePoint" not in str(vendors.body)
    rig.apply(models=[model("converse", provider="aws", traits=["cache_markers"])])
    assert adapted(rig, rig.call("converse", **asked)) == []
    contents = [vendors.body["system"], *(each["content"] for each in vendors.body["messages"])]
    assert [" ".join(name for block in each for name in block) for each in contents] == [
        *("text cachePoint", "text cachePoint text", "toolUse cachePoint", "toolResult cachePoint")
    ]
    rig.call(
        "converse", messages=[{"role": "system", "content": "Hi"}, USER], tools=[TOOLS[0] | MARKER], **MARKER
    )
    assert str(vendors.body).count("cachePoint") == 2


def test_a_chat_callers_markers_reach_anthropic_where_they_stood(rig, vendors):
    rig.call("messages", messages=marked_everywhere(), tools=TOOLS)
    contents = [vendors.body["system"], *(each["content"] for each in vendors.body["messages"])]
    marked = [["cache_control" in block for block in each] for each in contents]
    assert marked == [[True], [True, False], [True], [True]]
    assert adapted(rig, rig.call("messages", tools=[TOOLS[0] | MARKER], **MARKER)) == []
    assert vendors.body["cache_control"] == vendors.body["tools"][0]["cache_control"] == {"type": "ephemeral"}
