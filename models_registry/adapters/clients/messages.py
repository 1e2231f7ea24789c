"""An answer as the Messages API gives it. Tool calls are sent whole, because blocks cannot interleave."""

from collections.abc import Iterator

from models_registry.adapters.answer import Answer, Delta, as_object, dumps, event_frame, sealed
from models_registry.adapters.base import Document, Prompt
from models_registry.prices import Usage

STOP_REASONS = {"length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
PING = event_frame({"type": "ping"})
DELTAS_PER_PING = 20


class Writer:
    def __init__(self, answer: Answer, prompt: Prompt) -> None:
        self._answer, self._has_text, self._unsent = answer, False, 0

    def whole(self) -> Document:
        text = self._answer.text() + self._answer.text("refusal")
        content = [*([{"type": "text", "text": text}] if text else []), *self._call_blocks()]
        return self._message() | {"content": content} | self._stop()

    def opening(self) -> bytes:
        message: Document = self._message() | {"content": [], "stop_reason": None, "stop_sequence": None}
        return event_frame({"type": "message_start", "message": message})

    def delta(self, delta: Delta) -> bytes:
        if delta.field not in ("content", "refusal"):
            self._unsent += 1
            return PING if self._unsent % DELTAS_PER_PING == 1 else b""
        start = b"" if self._has_text else block_event("start", 0, content_block={"type": "text", "text": ""})
        self._has_text = True
        return start + block_event("delta", 0, delta={"type": "text_delta", "text": delta.text})

    def ending(self) -> bytes:
        frames = [block_event("stop", 0)] if self._has_text else []
        for index, block in enumerate(self._call_blocks(), self._has_text):
            if "input" in block:
                arguments = {"type": "input_json_delta", "partial_json": dumps(block["input"])}
                frames.append(block_event("start", index, content_block=block | {"input": {}}))
                frames.append(block_event("delta", index, delta=arguments))
            else:
                frames.append(block_event("start", index, content_block=block))
            frames.append(block_event("stop", index))
        last = event_frame({"type": "message_delta", "delta": self._stop(), "usage": self._usage()})
        return b"".join(frames) + last + event_frame({"type": "message_stop"})

    def _call_blocks(self) -> Iterator[Document]:
        for call in self._answer.calls.values():
            if call.extra:
                yield {"type": "redacted_thinking", "data": sealed(call)}
            yield {"type": "tool_use", "id": call.id, "name": call.name, "input": as_object(call.arguments)}

    def _message(self) -> Document:
        names = {"id": self._answer.id, "type": "message", "role": "assistant", "model": self._answer.model}
        return names | {"usage": self._usage()}

    def _stop(self) -> Document:
        reason = STOP_REASONS.get(self._answer.finish or "", "end_turn")
        return {"stop_reason": "refusal" if self._answer.parts["refusal"] else reason, "stop_sequence": None}

    def _usage(self) -> Document:
        usage = self._answer.usage or Usage()
        return {
            "input_tokens": usage.input - usage.cached - usage.cache_write,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
        }


def block_event(step: str, index: int, **fields: Document) -> bytes:
    return event_frame({"type": f"content_block_{step}", "index": index, **fields})
