"""An answer as a chat completion."""

import time

import msgspec

from models_registry.adapters.answer import Answer, Delta
from models_registry.adapters.base import Document, Prompt, wants_usage


class Writer:
    def __init__(self, answer: Answer, prompt: Prompt) -> None:
        self._answer, self._created = answer, int(time.time())
        self._with_usage = wants_usage(prompt.body)

    def whole(self) -> Document:
        answer = self._answer
        message: Document = {"role": "assistant", "content": None if answer.calls else ""}
        message |= {field: text for field in answer.parts if (text := answer.text(field))}
        if answer.calls:
            message["tool_calls"] = [call.as_chat() for call in answer.calls.values()]
        choice = {"index": 0, "message": message, "finish_reason": answer.finish}
        return self._head("chat.completion") | {"choices": [choice], "usage": self._usage()}

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def delta(self, delta: Delta) -> bytes:
        if delta.field != "tool_calls":
            return self._chunk({delta.field: delta.text})
        call = delta.call.as_chat() if delta.call else {"function": {}}
        call["function"]["arguments"] = delta.text
        return self._chunk({"tool_calls": [{"index": delta.index} | call]})

    def ending(self) -> bytes:
        usage = self._frame({"choices": [], "usage": self._usage()}) if self._with_usage else b""
        return self._chunk({}, self._answer.finish) + usage + b"data: [DONE]\n\n"

    def _head(self, kind: str) -> Document:
        return {"id": self._answer.id, "object": kind, "created": self._created, "model": self._answer.model}

    def _chunk(self, delta: Document, finish: str | None = None) -> bytes:
        return self._frame({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    def _frame(self, fields: Document) -> bytes:
        return b"data: %b\n\n" % msgspec.json.encode(self._head("chat.completion.chunk") | fields)

    def _usage(self) -> Document | None:
        if not (usage := self._answer.usage):
            return None
        return {
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_write},
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
        }
