import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models_registry.adapters import openai_answers, openai_errors
from models_registry.adapters.base import ProviderError, Transcript
from models_registry.adapters.sse import MAX_EVENT_BYTES, EventSplitter
from models_registry.prices import Usage

STREAM = ': hello\n\nevent: x\ndata: {"a":\ndata: "é"}\n\ndata:[1]\r\n\r\n\ndata: [DONE]'.encode()


@given(st.sets(st.integers(1, len(STREAM) - 1)))
def test_any_split_of_the_bytes_gives_the_same_events(cuts):
    edges = [0, *sorted(cuts), len(STREAM)]
    pieces = [STREAM[start:end] for start, end in pairwise(edges)]
    splitter = EventSplitter()
    events = [event for piece in [*pieces, b""] for event in splitter.feed(piece)]
    assert events == ['{"a": "é"}'.encode(), b"[1]", b"[DONE]"]


def test_an_endless_event_is_refused():
    with pytest.raises(ProviderError):
        EventSplitter().feed(b"data: " + b"x" * MAX_EVENT_BYTES)


@pytest.mark.parametrize(
    ("wire", "usage"),
    [
        ({"total_tokens": 150}, Usage(100, 50, reasoning=30)),
        ({"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}, Usage(100, 20, 60, 30)),
        ({"prompt_tokens_details": {"cached_tokens": 900}}, Usage(100, 20, 100)),
        ({"completion_tokens_details": {"reasoning_tokens": 15}, "cost": 1}, Usage(100, 20, reasoning=15)),
    ],
)
def test_usage_is_read_as_it_is_billed(wire, usage):
    transcript = Transcript()
    reply = {"usage": {"prompt_tokens": 100, "completion_tokens": 20} | wire}
    openai_answers.read(json.dumps(reply).encode(), transcript)
    assert transcript.usage == usage


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (400, {"error": {"code": "context_length_exceeded"}}, "overflow"),
        (400, [{"error": {"message": "It Exceeds the maximum number of tokens"}}], "overflow"),
        (400, {"message": "This model's maximum context length is 8", "code": 400}, "overflow"),
        (429, {"error": {"type": "insufficient_quota"}}, "no_credit"),
        (429, {"error": {"code": "rate_limit_exceeded"}}, "rate_limited"),
        (402, None, "no_credit"),
        (422, {"error": "No."}, "bad_request"),
        (408, [], "server_error"),
    ],
)
def test_errors_are_classified(status, body, failure):
    assert openai_errors.from_response(status, json.dumps(body).encode()).failure == failure
