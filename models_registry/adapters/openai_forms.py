"""Turns a chat-completions stream into a whole reply, and a whole reply into a stream."""

import json
from typing import Any

from models_registry.adapters.sse import EventSplitter
from models_registry.prices import Usage

# A stream sends these in pieces. Any other text is the same in every chunk that has it.
PIECEMEAL = (
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "arguments",
    "text",
    "summary",
    "data",
    "transcript",
)

Document = dict[str, Any]


def whole(stream: bytes, usage: Usage) -> bytes:
    """Raises `ValueError` if it cannot be sure how the chunks go together."""
    reply: Document = {"choices": []}
    for event in EventSplitter().feed(stream):
        if event != b"[DONE]":
            chunk = json.loads(event)
            for choice in chunk.pop("choices", None) or ():
                if not isinstance(choice.setdefault("delta", {}), dict) or "message" in choice:
                    raise ValueError("A chunk is not a delta")
                absorb_item(reply["choices"], choice | {"index": choice.get("index") or 0})
            reply |= {name: value for name, value in chunk.items() if value}
    for choice in reply["choices"]:
        choice["message"] = {"role": "assistant", "content": None} | choice.pop("delta", {})
        for call in choice["message"].get("tool_calls") or ():
            call.pop("index", None)
    counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output}
    reply["usage"] = reply.get("usage") or counts | {"total_tokens": usage.input + usage.output}
    # Half of an emoji may have come in each of two chunks, and escaping puts them together again.
    return json.dumps(reply | {"object": "chat.completion"}).encode()


def absorb(so_far: Document, part: Document) -> None:
    for name, value in part.items():
        match so_far.get(name), value:
            case dict() as old, dict():
                absorb(old, value)
            case list() | None as old, list():
                so_far[name] = old = old or []
                for item in value:
                    absorb_item(old, item)
            case str() as old, str() if name in PIECEMEAL:
                so_far[name] = old + value
            case old, _ if old is not None and value in (None, ""):
                pass
            case old, _ if old not in (None, "") and type(old) is not type(value):
                raise ValueError(f"{name} changes its type")
            case _:
                so_far[name] = value


def absorb_item(items: list[Any], item: Any) -> None:
    """Choices and tool calls are continued by their index."""
    index = item.get("index") if isinstance(item, dict) else None
    same = (
        [each for each in items if isinstance(each, dict) and each.get("index") == index]
        if index is not None
        else []
    )
    if same:
        absorb(same[0], item)
    else:
        items.append(item)


def streamed(body: bytes, with_usage: bool) -> bytes:
    reply = json.loads(body)
    choices, usage = reply.pop("choices"), reply.pop("usage", None)
    chunks: list[Document] = []
    for place, choice in enumerate(choices):
        delta, index = choice.pop("message", None) or {}, choice.get("index", place)
        for number, call in enumerate(delta.get("tool_calls") or ()):
            call["index"] = number
        ending = {"index": index, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
        chunks += [
            {"choices": [choice | ending | {"delta": delta, "finish_reason": None}]},
            {"choices": [ending]},
        ]
    if with_usage:
        chunks.append({"choices": [], "usage": usage})
    events = [json.dumps(reply | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()
