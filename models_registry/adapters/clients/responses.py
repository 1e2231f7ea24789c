"""An answer as OpenAI's Responses API gives it. Tool calls are sent whole, after the text."""

import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from models_registry.adapters.answer import Answer, Delta, event_frame, sealed
from models_registry.adapters.base import Document, Prompt
from models_registry.prices import Usage

UNSTORED = "resp_unstored_"
INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
ECHOED = ("instructions", "max_output_tokens", "metadata", "temperature", "text", "top_p")
DELTAS_PER_COMMENT = 20


class Writer:
    def __init__(self, answer: Answer, prompt: Prompt) -> None:
        self._answer, self._asked = answer, prompt.origin.body if prompt.origin else {}
        self._created, self._numbers = int(time.time()), count()
        self._has_text, self._unsent = False, 0

    def whole(self) -> Document:
        answer, usage = self._answer, self._answer.usage or Usage()
        reason = INCOMPLETE.get(answer.finish or "")
        return self._response() | {
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": list(self._items()),
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.input + usage.output,
            },
        }

    def opening(self) -> bytes:
        return b"".join(self._event(step, response=self._response()) for step in ("created", "in_progress"))

    def delta(self, delta: Delta) -> bytes:
        if delta.field != "content":
            self._unsent += 1
            return b": working\n\n" if self._unsent % DELTAS_PER_COMMENT == 1 else b""
        start = b"" if self._has_text else self._start_message()
        return start + self._event("output_text.delta", **self._place(), delta=delta.text, logprobs=[])

    def ending(self) -> bytes:
        response, frames = self.whole(), list[bytes]()
        for index, item in enumerate(response["output"]):
            if item["type"] == "message":
                frames += self._end_message(item)
            elif item["type"] == "function_call":
                begun, place = (
                    item | {"arguments": "", "status": "in_progress"},
                    {"item_id": item["id"], "output_index": index},
                )
                frames += [
                    self._event("output_item.added", output_index=index, item=begun),
                    self._event("function_call_arguments.delta", **place, delta=item["arguments"]),
                    self._event(
                        "function_call_arguments.done",
                        **place,
                        name=item["name"],
                        arguments=item["arguments"],
                    ),
                ]
            else:
                frames.append(self._event("output_item.added", output_index=index, item=item))
            frames.append(self._event("output_item.done", output_index=index, item=item))
        return b"".join(frames) + self._event(response["status"], response=response)

    def _start_message(self, part: Document | None = None) -> bytes:
        self._has_text = True
        item = self._message([]) | {"status": "in_progress"}
        added = self._event("output_item.added", output_index=0, item=item)
        return added + self._event("content_part.added", **self._place(), part=part or output_text(""))

    def _end_message(self, item: Document) -> Iterator[bytes]:
        part = item["content"][0]
        if not self._has_text:
            yield self._start_message(part)
        if "text" in part:
            yield self._event("output_text.done", **self._place(), text=part["text"], logprobs=[])
        yield self._event("content_part.done", **self._place(), part=part)

    def _items(self) -> Iterator[Document]:
        answer = self._answer
        text, refusal = answer.text(), answer.text("refusal")
        content = [output_text(text)] if text or not (refusal or answer.calls) else []
        if content := content + ([{"type": "refusal", "refusal": refusal}] if refusal else []):
            yield self._message(content)
        for number, call in enumerate(answer.calls.values()):
            if call.extra:
                yield {
                    "type": "reasoning",
                    "id": self._id(f"rs{number}"),
                    "summary": [],
                    "encrypted_content": sealed(call),
                }
            named = {
                "type": "function_call",
                "id": self._id(f"fc{number}"),
                "call_id": call.id,
                "name": call.name,
            }
            yield named | {"arguments": call.arguments, "status": "completed"}

    def _message(self, content: list[Document]) -> Document:
        return {
            "type": "message",
            "id": self._id("msg"),
            "role": "assistant",
            "status": "completed",
            "content": content,
        }

    def _response(self) -> Document:
        asked = self._asked
        return {name: asked.get(name) for name in ECHOED} | {
            "id": UNSTORED + self._answer.id,
            "object": "response",
            "created_at": self._created,
            "model": self._answer.model,
            "status": "in_progress",
            "store": False,
            "error": None,
            "output": [],
            "tools": asked.get("tools") or [],
            "tool_choice": asked.get("tool_choice") or "auto",
            "parallel_tool_calls": asked.get("parallel_tool_calls") is not False,
        }

    def _id(self, kind: str) -> str:
        return f"{kind}_unstored_{self._answer.id}"

    def _place(self) -> Document:
        return {"item_id": self._id("msg"), "output_index": 0, "content_index": 0}

    def _event(self, name: str, /, **fields: Any) -> bytes:
        return event_frame({"type": f"response.{name}", "sequence_number": next(self._numbers), **fields})


def output_text(text: str) -> Document:
    return {"type": "output_text", "text": text, "annotations": []}
