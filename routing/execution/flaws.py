"""Tells, without a judge, that an answer is of no use to its caller."""

import asyncio
import json
from typing import Any

import msgspec

from models_registry.adapters.base import ChatBody
from models_registry.adapters.openai_answers import Choice, Message
from routing.execution.chat import Chat
from routing.ledger.record import Attempt, Flaw
lazy from routing.schemas import breach

SCHEMA_SECONDS = 0.25
BEYOND_CHAT = ("messages", "responses", "prefill")  # with these, an answer's chat form is only a part of it
NOT_JSON = sentinel("NOT_JSON")


async def flaw_in(choices: list[Choice], chat: Chat) -> Flaw | None:
    """Of several choices, one sound one is enough."""
    if not chat.relies_on.isdisjoint(BEYOND_CHAT):
        return None
    flaw = None
    for choice in choices:
        if chat.needs.isdisjoint(("tools", "json_mode")):
            flaw = flaw_of(choice, chat.body)
        else:
            flaw = await asyncio.to_thread(flaw_of, choice, chat.body)
        if flaw is None:
            break
    return flaw


def is_cut_short(choices: list[Choice], made: Attempt, chat: Chat) -> bool:
    """An answer that had all of the caller's own limit is as long as the caller wanted."""
    had_it_all = chat.output_limit and made.output_limit == chat.output_limit
    if had_it_all and not (made.usage and made.usage.reasoning):
        return False
    return {choice.finish_reason for choice in choices} == {"length"}


def flaw_of(choice: Choice, request: ChatBody) -> Flaw | None:
    message = choice.message or Message()
    if message.refusal or message.audio or choice.finish_reason == "content_filter":
        return None
    if calls := function_calls(message):
        return (
            None
            if all(is_sound(name, arguments, request) for name, arguments in calls)
            else "broken_tool_call"
        )
    if message.tool_calls:
        return None
    text = message.content
    if not text or (isinstance(text, str) and text.isspace()):
        return "empty"
    match request:
        case {"tool_choice": "required" | {"type": "function"}}:
            return "no_tool_call"
        case {"response_format": {"type": "json_object" | "json_schema"} as wanted} if isinstance(text, str):
            if (value := parsed(text)) is NOT_JSON:
                return "invalid_json"
            match wanted:
                case {"json_schema": {"schema": schema}} if breaks(schema, value):
                    return "off_schema"
    return None


def function_calls(message: Message) -> list[tuple[Any, Any]]:
    if isinstance(legacy := message.function_call, dict):
        return [(legacy.get("name"), legacy.get("arguments"))]
    return [
        (call.function.name, call.function.arguments) for call in message.tool_calls or () if call.function
    ]


def is_sound(name: Any, arguments: Any, request: ChatBody) -> bool:
    value = parsed(arguments or "{}") if isinstance(arguments, str | None) else arguments
    tools = [tool.get("function") for tool in request.get("tools") or () if isinstance(tool, dict)]
    for offered in (*tools, *(request.get("functions") or ())):
        if isinstance(offered, dict) and offered.get("name") == name:
            return isinstance(value, dict) and not breaks(offered.get("parameters"), value)
    return False


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return NOT_JSON


def breaks(schema: Any, value: Any) -> bool:
    """A schema that cannot be applied in time says nothing against the answer."""
    # The validator matches these patterns with no time limit, and holds up every call while it does.
    if not isinstance(schema, dict) or b'"patternProperties"' in msgspec.json.encode(schema):
        return False
    try:
        return breach(schema, value, SCHEMA_SECONDS) is not None
    except Exception:  # a malformed schema can raise anything
        return False
