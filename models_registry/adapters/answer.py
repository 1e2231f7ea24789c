"""An answer in no protocol's shape. Every translation goes through it."""

import base64
import re
from typing import Any

import msgspec
from msgspec import Struct

from models_registry.adapters.base import Document
from models_registry.prices import Count, Usage

SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
SEAL = "pointsman:"


class ToolCall(Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Document | None = None  # what its model must be shown again, such as signed thinking

    def as_chat(self) -> Document:
        call = {
            "id": self.id,
            "type": "function",
            "function": {"name": self.name, "arguments": self.arguments},
        }
        return call | {"extra_content": self.extra} if self.extra else call


class Delta(Struct):
    field: str  # of a chat message
    text: str = ""
    call: ToolCall | None = None  # only on a call's first delta
    index: int = 0


class Answer:
    def __init__(self, model: str, fallback_id: str) -> None:
        self.id, self.key, self.model = fallback_id, model, model
        self.parts: dict[str, list[str]] = {"content": [], "reasoning_content": [], "refusal": []}
        self.calls: dict[Any, ToolCall] = {}
        self._numbers: dict[Any, int] = {}  # of those calls
        self.fresh: list[Delta] = []  # not yet passed on
        self.finish: str | None = None  # a chat completion's `finish_reason`
        self.usage: Usage | None = None
        self.opening_usage: Usage | None = None
        self.paid_tool_uses: int | None = None
        self.started = self.complete = False
        self.exact = True  # false if it had something that has no place here
        self.thinking: Document | None = None  # it goes with the next tool call

    def text(self, field: str = "content") -> str:
        return "".join(self.parts[field])

    def named(self, answer_id: Any, model: Any) -> None:
        self.id, self.model = str(answer_id or self.id), str(model or self.model)

    def say(self, text: str | None, field: str = "content") -> None:
        if text:
            self.parts[field].append("" + text)  # anything but text raises
            self.fresh.append(Delta(field, text))
            self.started = True

    def call(self, key: Any, call_id: str, name: str, extra: Document | None = None) -> None:
        call = self.calls[key] = ToolCall("" + call_id, "" + name, "", extra or self.thinking)
        self.fresh.append(Delta("tool_calls", "", call, self._numbers.setdefault(key, len(self._numbers))))
        self.started, self.thinking = True, None

    def argue(self, key: Any, text: str | None) -> None:
        if text:
            call = self.calls[key]
            arguments, call.arguments = call.arguments, ""  # as in `lengthen`
            arguments += text
            call.arguments = arguments
            self.fresh.append(Delta("tool_calls", text, None, self._numbers[key]))

    def think(self, owner: str, block: Document) -> None:
        """Keeps a signed block for the model that wrote it."""
        self.thinking = self.thinking or {owner: {"model": self.key, "blocks": []}}
        self.thinking[owner]["blocks"].append(block)

    def end(self, finish: str) -> None:
        for key, call in self.calls.items():
            self.argue(key, "" if call.arguments else "{}")
        self.finish, self.started = "tool_calls" if finish == "stop" and self.calls else finish, True


def lengthen(block: Document, field: str, text: str) -> None:
    """Text that nothing else holds grows in place. Copying would take the square of its length."""
    so_far, block[field] = block.get(field, ""), ""
    so_far += text
    block[field] = so_far


def thinking_of(extra: Any, owner: str, key: str) -> list[Document]:
    """The blocks that `Answer.think` kept, if they are this model's. Another's signature would be refused."""
    kept = extra.get(owner) if isinstance(extra, dict) else None
    return list(kept["blocks"]) if isinstance(kept, dict) and kept.get("model") == key else []


def sealed(call: ToolCall) -> str:
    """Its `extra`, for the field that a Messages or Responses client sends back unread."""
    return SEAL + base64.b64encode(msgspec.json.encode(call.extra)).decode()


def unsealed(text: Any) -> Document | None:
    if not (isinstance(text, str) and text.startswith(SEAL)):
        return None
    return msgspec.json.decode(base64.b64decode(text.removeprefix(SEAL)), type=Document)


def loads(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except ValueError:  # JSON allows half of a surrogate pair, and msgspec does not
        return msgspec.json.decode(SURROGATE.sub(rb"\\ufffd", data))


def dumps(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_object(arguments: str) -> Document:
    """For a protocol whose arguments cannot be broken JSON."""
    try:
        return msgspec.json.decode(arguments or "{}", type=Document)
    except ValueError, RecursionError:
        return {"invalid_json": arguments}


def counted(*counts: Any) -> Usage | None:
    """None if they are odd, which must never cost the caller an answer."""
    try:
        usage = Usage(*msgspec.convert([count or 0 for count in counts], list[Count]))
    except ValueError:
        return None
    return usage if usage.input and usage.cached + usage.cache_write <= usage.input else None


def event_frame(document: Document) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (document["type"].encode(), msgspec.json.encode(document))
