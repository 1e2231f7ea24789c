"""Every API that a caller may speak, against every protocol that a provider may."""

import anthropic
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models_registry.adapters import reading
from models_registry.adapters.base import Origin, Prompt, Transcript
from models_registry.adapters.wires import chat, converse, messages, responses
from tests.support.callers import CALLERS, PICTURE, QUESTION, SYSTEM
from tests.support.rig import served
from tests.support.vendors import SIGNATURE, WIRES, Script, fault_in

each_pair = pytest.mark.parametrize(("api", "wire"), [(api, wire) for api in CALLERS for wire in WIRES])
FAILURES = (openai.APIError, anthropic.APIError)


@each_pair
def test_an_answer_arrives_whole_or_streamed_and_is_billed_the_same(rig, vendors, api, wire):
    for streamed in (False, True):
        caller = CALLERS[api](rig.sdks())
        caller.show_picture()
        assert caller.ask(wire, streamed) == ("It is sunny.", [], (100, 30, 20))
        sent = vendors.requests[-1]
        assert sent.wire == wire and all(
            each.encode() in sent.raw for each in (SYSTEM, QUESTION, PICTURE, ":50")
        )
        record = rig.record(rig.last)
        assert (record["protocol"], record["cost_usd"], record["usage_estimated"]) == (api, 0.000123, False)
    assert CALLERS[api](rig.sdks()).ask(wire, structured=True).text
    assert b"additionalProperties" in vendors.requests[-1].raw


@each_pair
def test_a_tool_loop_keeps_its_calls_and_its_signed_thinking(rig, vendors, api, wire):
    for streamed in (False, True):
        caller, vendors.script = CALLERS[api](rig.sdks()), Script(call="call_1")
        assert caller.ask(wire, streamed, tools=True)[:2] == (
            "It is sunny.",
            [("call_1", "weather", {"city": "Zürich"})],
        )
        vendors.script = Script()
        assert caller.ask(wire, streamed, tools=True).text == "It is sunny."
        raw = vendors.requests[-1].raw.decode()
        assert (raw.count("call_1"), "Zürich" in raw, "Sunny" in raw) == (2, True, True)
        assert (raw.count(SIGNATURE), "pointsman:" in raw) == (wire != "chat", False)


@pytest.mark.parametrize("api", CALLERS)
def test_a_tool_loop_can_go_on_at_any_other_provider(rig, vendors, api):
    for first in WIRES:
        caller, vendors.script = CALLERS[api](rig.sdks()), Script(call="functions.weather:0")
        caller.ask(first, tools=True)
        history, vendors.script = caller.history, Script()
        for second in WIRES.keys() - {first}:
            caller.history = history
            assert caller.ask(second, tools=True).text
            raw = vendors.requests[-1].raw.decode()
            assert SIGNATURE not in raw and "pointsman:" not in raw
            assert second in ("chat", "responses") or "functions.weather" not in raw


@each_pair
def test_errors_reach_the_sdk_in_its_own_shape(rig, vendors, api, wire):
    sdk = anthropic if api == "messages" else openai
    cases = [
        ((400, "No such thing."), sdk.BadRequestError, "No such thing."),
        ((429, "Slow down."), sdk.RateLimitError, "rate limiting"),
        ((503, "Away."), sdk.InternalServerError, "error of its own"),
    ]
    for error, kind, said in cases:
        vendors.script = Script(error=error)
        with pytest.raises(kind, match=said):
            CALLERS[api](rig.sdks()).ask(wire, streamed=True)
        assert (rig.last.json().get("type") == "error") == (api == "messages")
    for fault in ("error", "cut"):
        vendors.script = Script(breaks=fault)
        with pytest.raises(FAILURES, match="The provider of"):
            CALLERS[api](rig.sdks()).ask(wire, streamed=True)
        assert "It is " in rig.last.text and rig.record(rig.last)["status"] == "failed"


@pytest.mark.parametrize("api", CALLERS)
def test_a_stream_fails_over_from_one_protocol_to_the_next(rig, vendors, api):
    rig.apply(routing={"allow_models": list(WIRES)})
    vendors.scripts = dict.fromkeys(("chat", "converse", "messages"), Script(error=(529, "Overloaded")))
    assert CALLERS[api](rig.sdks()).ask("auto", streamed=True).text == "It is sunny."
    assert (served(rig.last), len(vendors.requests)) == ("responses", 4)


@each_pair
def test_the_cache_serves_each_api_whole_and_streamed(rig, vendors, api, wire):
    rig.apply(routing={"cache": {"enabled": True}})
    vendors.script = Script(call="call_1")
    heard = [CALLERS[api](rig.sdks()).ask(wire, streamed, tools=True) for streamed in (True, False, True)]
    assert (heard, len(vendors.requests)) == ([heard[0]] * 3, 1)


@settings(max_examples=60)
@given(
    st.sampled_from(
        [chat.ChatWire(), messages.MessagesWire(), responses.ResponsesWire(), converse.ConverseWire()]
    ),
    st.data(),
)
def test_any_split_of_a_stream_gives_the_same_translation(wire, data):
    raw = b"".join(WIRES[wire.name](Script(call="call_1"), "it")[1])

    def translated(cuts):
        transcript, frames = Transcript(), []
        reader = reading.Reader(wire, Prompt({}, "it", Origin("messages", {})), transcript)
        for start, end in zip([0, *cuts], [*cuts, len(raw)], strict=True):
            reader.feed(raw[start:end], frames)
        return (b"".join(frames) + transcript.ending).partition(b"\n\n")[2], transcript.usage

    assert translated(sorted(data.draw(st.sets(st.integers(1, len(raw) - 1))))) == translated([])


@pytest.mark.parametrize("wire", WIRES)
def test_the_scripted_providers_refuse_what_their_vendors_schemas_do(rig, vendors, wire):
    CALLERS["chat"](rig.sdks()).ask(wire)
    conversation = "input" if wire == "responses" else "messages"
    assert not fault_in(wire, vendors.body)
    assert fault_in(wire, vendors.body | {"unheard_of": 1})
    assert fault_in(wire, vendors.body | {conversation: [vendors.body[conversation][0] | {"unheard_of": 1}]})
