"""Gives a provider's answer to a caller: as it came if both speak one protocol, and translated if not."""

import secrets

import msgspec

from models_registry.adapters import openai_answers
from models_registry.adapters.answer import Answer, loads
from models_registry.adapters.base import (
    MALFORMED,
    Prompt,
    ProviderError,
    StreamReader,
    Transcript,
    Wire,
    wants_usage,
)
from models_registry.adapters.clients import WRITERS, chat


def read_reply(wire: Wire, prompt: Prompt, body: bytes, transcript: Transcript) -> None:
    if wire.name == prompt.protocol == "chat":
        transcript.choices = openai_answers.read(body, transcript).choices
        if not transcript.choices:
            raise ProviderError("bad_reply")
        transcript.ending = transcript.reply = body
    else:
        Reader(wire, prompt, transcript).read_whole(body)


def stream_reader(wire: Wire, prompt: Prompt, transcript: Transcript) -> StreamReader:
    if wire.name == prompt.protocol == "chat":
        return openai_answers.ChunkReader(transcript, prompt.body.get("n") or 1, wants_usage(prompt.body))
    return Reader(wire, prompt, transcript)


class Reader:
    def __init__(self, wire: Wire, prompt: Prompt, transcript: Transcript) -> None:
        self._prompt, self._transcript = prompt, transcript
        self._answer = answer = Answer(prompt.key, secrets.token_hex(12))
        self._decoder, self._as_it_came = wire.decoder(answer), wire.name == prompt.protocol
        self._writer = WRITERS[prompt.protocol](answer, prompt)
        self._opened, self._held = False, b""

    def read_whole(self, body: bytes) -> None:
        """If a stream was asked for, all of it is in the ending."""
        try:
            self._decoder.whole(loads(body))
            if self._prompt.body.get("stream"):
                self._complete(self._translated() + self._writer.ending())
            else:
                self._complete(body if self._as_it_came else msgspec.json.encode(self._writer.whole()))
        except MALFORMED:
            raise ProviderError("bad_reply") from None
        finally:
            self._note()

    def feed(self, data: bytes, frames: list[bytes]) -> None:
        """What follows the end of the content is held for the ending: many callers stop reading there."""
        answer = self._answer
        try:
            for event, frame in self._decoder.events(data):
                self._decoder.event(event)
                frame = frame if self._as_it_came else self._translated()
                if answer.complete:
                    self._complete(self._held + frame + (b"" if self._as_it_came else self._writer.ending()))
                    return
                if answer.finish and self._as_it_came:
                    self._held += frame
                elif frame:
                    frames.append(frame)
        except MALFORMED:
            raise ProviderError("bad_reply") from None
        finally:
            self._note()

    def _translated(self) -> bytes:
        answer, frames = self._answer, []
        if answer.started and not self._opened:
            self._opened, frames = True, [self._writer.opening()]
        frames += map(self._writer.delta, answer.fresh)
        self._take_fresh()
        return b"".join(frames)

    def _take_fresh(self) -> None:
        self._transcript.texts += [delta.text for delta in self._answer.fresh]
        self._answer.fresh.clear()

    def _note(self) -> None:
        self._take_fresh()
        self._transcript.started, self._transcript.usage = self._answer.started, self._answer.usage
        self._transcript.opening_usage = self._answer.opening_usage
        self._transcript.model = self._answer.model
        self._transcript.paid_tool_uses = self._answer.paid_tool_uses

    def _complete(self, ending: bytes) -> None:
        answer, transcript = self._answer, self._transcript
        transcript.ending, transcript.whole_in_reply = ending, answer.exact or not self._as_it_came
        transcript.reply = msgspec.json.encode(chat.Writer(answer, self._prompt).whole())
        transcript.tool_call_ids = [call.id for call in answer.calls.values()]
        if self._as_it_came and "storing" in self._prompt.relies_on:
            transcript.stored_as, transcript.whole_in_reply = answer.id, False
