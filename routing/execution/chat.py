"""Reads the facts that routing needs from a chat-completions request, and leaves the rest as it is."""

from collections.abc import Iterator
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from models_registry.adapters.adapting import marker_of, tool_marker
from models_registry.adapters.base import ChatBody, Origin
from models_registry.prices import MAX_TOKENS
from routing.execution.chat_fields import ATTACHMENTS, Known, Message, Part, reliances
from routing.execution.surcharges import SURCHARGED, Surcharge
from routing.scoring.tokens import text_tokens

TOKENS_PER_MESSAGE = 4
TOKENS_PER_REPLY = 3
# Providers scale pictures down to about this many tokens, whatever their size in bytes.
TOKENS_PER_ATTACHMENT = 1100
TOKENS_PER_LOW_DETAIL_IMAGE = 85


class Chat(Struct):
    body: ChatBody
    size: int  # in UTF-8 bytes; unbounded if its provider keeps a part of it
    model: str
    needs: frozenset[str]
    text_tokens: int
    attachments: int
    input_tokens: int
    output_limit: int | None
    choices: int
    answered_tool_call: str | None
    messages: list[Message]
    relies_on: frozenset[str]
    origin: Origin | None
    surcharge: Surcharge | None = None

    @classmethod
    def read(cls, body: ChatBody, size: int, origin: Origin | None = None) -> Chat:
        """Raises `msgspec.ValidationError`, which names the field."""
        known = msgspec.convert(body, Known)
        if known.max_tokens and known.max_completion_tokens:  # a server may obey either
            body = body | {"max_tokens": known.max_completion_tokens}
        needs = {"streaming"} if known.stream else set()
        texts: list[str] = []
        attachments: list[Part] = []
        structured: list[Any] = [*(known.tools or ()), *(known.functions or ())]
        answered_tool_call = None
        for message in known.messages:
            structured += message.tool_calls or ([message.function_call] if message.function_call else ())
            if message.role in ("assistant", "tool"):  # a loop is open until the assistant speaks again
                answered_tool_call = message.tool_call_id
            if isinstance(message.content, str):
                texts.append(message.content)
                continue
            for part in message.content or ():
                if part.type in ATTACHMENTS:
                    attachments.append(part)
                else:
                    texts.append(part.text or part.refusal or "")
        if structured:
            needs.add("tools")
        if attachments and any(part.type == "image_url" for part in attachments):
            needs.add("vision")
        if known.response_format and known.response_format.type != "text":
            needs.add("json_mode")
            structured.append(known.response_format.json_schema)

        tokens = text_tokens("\n".join(texts))
        if structured:
            tokens += text_tokens(msgspec.json.encode(structured).decode())
        framing = TOKENS_PER_MESSAGE * len(known.messages) + TOKENS_PER_REPLY
        given, relies_on = origin.body if origin else body, frozenset(reliances(body, known, attachments))
        return cls(
            body=body,
            size=MAX_TOKENS if origin and "state" in origin.relies_on else size,
            model=known.model,
            needs=frozenset(needs),
            text_tokens=tokens,
            attachments=len(attachments),
            input_tokens=tokens + framing + sum(map(attachment_tokens, attachments)),
            output_limit=known.max_completion_tokens or known.max_tokens,
            choices=known.n or 1,
            answered_tool_call=answered_tool_call,
            messages=known.messages,
            relies_on=relies_on | origin.relies_on if origin else relies_on,
            origin=origin,
            surcharge=None if SURCHARGED.isdisjoint(given) else Surcharge.asked_by(given),
        )

    def said_by(self, *roles: str) -> Iterator[str]:
        return (message.text for message in self.messages if message.role in roles)

    def opening(self) -> str:
        """The first thing that the user said or attached, which later turns repeat."""
        for message in self.messages:
            if message.role == "user":
                if not isinstance(message.content, list):
                    return message.content or ""
                attached = [part.attached for part in message.content if part.attached]
                return f"{message.text}{crc32(msgspec.json.encode(attached))}" if attached else message.text
        return ""

    def has_markers(self) -> bool:
        if self.origin:
            return bool(self.origin.marks)
        marked = self.body.get("cache_control") or self.has_marked_tools()
        return bool(marked or any(map(marker_of, self.body["messages"])))

    def has_marked_tools(self) -> bool:
        functions = (tool for tool in self.body.get("tools") or () if is_function(tool))
        return any(map(tool_marker, functions))

    def within(self, max_output: int | None) -> Chat:
        """The same request, with no higher an output limit than a model accepts."""
        if not (self.output_limit and max_output and self.output_limit > max_output):
            return self
        return self.limited_to(max_output)

    def limited_to(self, limit: int) -> Chat:
        """Always as `max_tokens` too, since some servers ignore the newer name."""
        newer = {"max_completion_tokens": limit} if self.body.get("max_completion_tokens") else {}
        return replace(self, body=self.body | newer | {"max_tokens": limit}, output_limit=limit)


def is_function(tool: Any) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("function"), dict)


def attachment_tokens(part: Part) -> int:
    low = isinstance(part.image_url, dict) and part.image_url.get("detail") == "low"
    return TOKENS_PER_LOW_DETAIL_IMAGE if low else TOKENS_PER_ATTACHMENT
