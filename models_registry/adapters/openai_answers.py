"""Reads chat-completions answers. They are forwarded as the bytes that came; this only looks at them."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from models_registry.adapters.answer import SURROGATE
from models_registry.adapters.base import ProviderError, Transcript
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import EventSplitter
from models_registry.prices import Count, Usage


class TokenDetails(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None


class WireUsage(Struct):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count | None = None
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None


class Function(Struct, gc=False):
    name: Any = None
    arguments: Any = None


class ToolCall(Struct, gc=False):
    id: str | None = None
    function: Function | None = None


class Message(Struct, gc=False):
    content: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    refusal: Any = None
    audio: Any = None
    function_call: Any = None
    tool_calls: list[ToolCall] | None = None


class Choice(Struct, gc=False):
    delta: Message | None = None
    message: Message | None = None
    finish_reason: str | None = None


class Answer(Struct, gc=False):
    """A whole reply or one chunk of a stream."""

    choices: list[Choice] | None = None
    usage: Raw = Raw()  # read apart, so that odd usage never costs the caller an answer
    error: Any = None
    model: Any = None


decode_answer = msgspec.json.Decoder(Answer).decode
decode_usage = msgspec.json.Decoder(WireUsage | None, strict=False).decode


def read(data: bytes, transcript: Transcript) -> Answer:
    try:
        answer = decode_answer(data)
    except ValueError, RecursionError:
        # JSON allows half of a surrogate pair, as when an emoji is split between chunks. msgspec does not.
        if SURROGATE.search(data):
            return read(SURROGATE.sub(rb"\\ufffd", data), transcript)
        raise ProviderError("bad_reply") from None
    transcript.model = transcript.model or answer.model
    if answer.usage:
        # Some servers repeat usage as it grows: the last one counts.
        transcript.usage = usage_from(answer.usage) or transcript.usage
        transcript.raw_usage = answer.usage
    if answer.error:
        raise classified(answer.error)
    for choice in answer.choices or ():
        if choice.finish_reason == "error":
            raise ProviderError("server_error")
        if choice.finish_reason:
            transcript.started = True
        if message := choice.delta or choice.message:
            note(message, transcript)
    return answer


def choices_in(data: bytes) -> list[Choice]:
    return read(data, Transcript()).choices or []


def note(message: Message, transcript: Transcript) -> None:
    if text := message.content or message.reasoning_content or message.reasoning or message.refusal:
        transcript.texts.append(str(text))
    if text or message.tool_calls or message.function_call or message.audio:
        transcript.started = True
    for call in message.tool_calls or ():
        if call.id:
            transcript.tool_call_ids.append(call.id)
        if call.function and call.function.arguments:
            transcript.texts.append(str(call.function.arguments))


def usage_from(raw: Raw) -> Usage | None:
    try:
        wire = decode_usage(raw)
    except ValueError:
        return None
    if wire is None or not wire.prompt_tokens:  # every prompt has tokens: zero means that nobody counted
        return None
    prompt = wire.prompt_tokens_details or TokenDetails()
    completion = wire.completion_tokens_details or TokenDetails()
    cached = min(prompt.cached_tokens or 0, wire.prompt_tokens)
    # Gemini bills thinking that only the total shows.
    output = max(wire.completion_tokens, (wire.total_tokens or 0) - wire.prompt_tokens)
    return Usage(
        input=wire.prompt_tokens,
        output=output,
        cached=cached,
        cache_write=min(prompt.cache_write_tokens or 0, wire.prompt_tokens - cached),
        reasoning=completion.reasoning_tokens or output - wire.completion_tokens,
    )


class ChunkReader:
    """Frames from the last `finish_reason` on are kept for the ending: many callers stop reading there."""

    def __init__(self, transcript: Transcript, choices: int, forward_usage: bool) -> None:
        self._transcript = transcript
        self._unfinished = choices
        self._forward_usage = forward_usage
        self._events = EventSplitter()
        self._ending: list[bytes] = []

    def feed(self, data: bytes, frames: list[bytes]) -> None:
        for event in self._events.feed(data):
            if event == b"[DONE]":
                self._transcript.ending = b"".join(self._ending) + b"data: [DONE]\n\n"
                return
            choices = read(event, self._transcript).choices or ()
            for choice in choices:
                if choice.finish_reason:
                    self._unfinished -= 1
            # A caller who did not ask for usage expects a choice in every chunk.
            if choices or self._forward_usage:
                (frames if self._unfinished > 0 else self._ending).append(b"data: %b\n\n" % event)
