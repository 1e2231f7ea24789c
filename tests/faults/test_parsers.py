"""However a stream's bytes are split, and whatever is wrong with them, a caller is sent the same."""

from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models_registry.adapters import reading
from models_registry.adapters.base import Origin, Prompt, ProviderError, Transcript
from models_registry.adapters.sse import EventSplitter
from models_registry.adapters.wires import chat, converse, messages, responses
from tests.faults.sizes import size
from tests.support.vendors import WIRES, Script

EVERY_WIRE = [chat.ChatWire(), messages.MessagesWire(), responses.ResponsesWire(), converse.ConverseWire()]
APIS = ["chat", "messages", "responses"]

words = st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=4)
scripts = st.builds(Script, words, st.sampled_from([None, "call_1"]))


@pytest.fixture(autouse=True, scope="module")
def same_ids_and_times():
    with patch.object(reading.secrets, "token_hex", lambda _: "id"), patch("time.time", lambda: 1.0):
        yield


def splits(raw):
    cuts = st.sets(st.integers(1, max(len(raw) - 1, 1)), max_size=20).map(sorted)
    evenly = st.integers(1, 9).map(lambda step: range(step, len(raw), step))
    return (cuts | evenly).map(lambda at: [raw[a:b] for a, b in pairwise([0, *at, len(raw)]) if raw[a:b]])


def read(wire, api, pieces):
    transcript, frames, failure = Transcript(), [], None
    prompt = Prompt({"stream": True}, "it", None if api == "chat" else Origin(api, {}))
    reader = reading.stream_reader(wire, prompt, transcript)
    try:
        for piece in [*pieces, b""]:
            if transcript.ending is None:
                reader.feed(piece, frames)
    except ProviderError as error:
        failure = error.failure
    return b"".join(frames), transcript, failure


@pytest.mark.parametrize("wire", EVERY_WIRE, ids=lambda wire: wire.name)
@settings(max_examples=size(10, 500))
@given(script=scripts, api=st.sampled_from(APIS), dialect=st.sampled_from([b"\n", b"\r\n"]), data=st.data())
def test_any_split_of_a_stream_gives_the_same_events(wire, script, api, dialect, data):
    events = WIRES[wire.name](script, "it")[1]
    raw = b"".join(events) if wire.name == "converse" else b": hi\n\n".join(events).replace(b"\n", dialect)
    _, transcript, failure = whole = read(wire, api, events)
    assert transcript.ending and not failure and "".join(script.text) in "".join(transcript.texts)
    assert read(wire, api, data.draw(splits(raw))) == whole


@pytest.mark.parametrize("wire", EVERY_WIRE, ids=lambda wire: wire.name)
@settings(max_examples=size(10, 500))
@given(script=scripts, api=st.sampled_from(APIS), data=st.data())
def test_any_split_of_a_damaged_stream_fails_in_the_same_way(wire, script, api, data):
    _, events, failure = WIRES[wire.name](script, "it")
    raw = b"".join(data.draw(st.just(events) | st.lists(st.sampled_from([*events, failure]), min_size=1)))
    start = data.draw(st.randoms(use_true_random=True)).randrange(len(raw))
    end = start + data.draw(st.sampled_from([0, 1, 20, len(raw)]))
    raw = raw[:start] + data.draw(st.binary(max_size=3)) + raw[end:]
    assert read(wire, api, data.draw(splits(raw))) == read(wire, api, [raw])


@settings(max_examples=size(30, 2000))
@given(st.lists(st.sampled_from([b"data:", b"\n", b"\r\n", b"\r", b" ", b":", b"x", b"\xc3"])), st.data())
def test_any_split_of_any_lines_gives_the_same_events(parts, data):
    def events(pieces):
        splitter = EventSplitter()
        return [event for piece in [*filter(None, pieces), b""] for event in splitter.feed(piece)]

    raw = b"".join(parts)
    assert events(data.draw(splits(raw))) == events([raw])
