"""A Responses request as a chat completion's. What has no place there is noted on its origin."""

from typing import Any

from models_registry.adapters.answer import ToolCall, dumps, unsealed
from models_registry.adapters.base import ChatBody, Document, Origin
from models_registry.adapters.clients import parts
from models_registry.adapters.clients.parts import present
from models_registry.adapters.clients.responses import UNSTORED

TRANSLATED = {
    *("model", "input", "instructions", "max_output_tokens", "stream", "temperature", "top_p", "tools"),
    *("tool_choice", "parallel_tool_calls", "text", "reasoning", "store", "user"),
}
STATE = ("previous_response_id", "conversation", "prompt")


class Unusable(Exception):
    """A request that is well formed, and that no model could be given."""


def as_chat(origin: Origin) -> ChatBody:
    body = origin.body
    origin.lost |= body.keys() - TRANSLATED
    origin.continues = body.get("previous_response_id")
    if body.get("background"):
        raise Unusable("A background response would run on where its cost cannot be seen. Stream it instead.")
    if (origin.continues or "").startswith(UNSTORED):
        raise Unusable(
            "That response came from a provider that stores none. Send the whole conversation as `input`, "
            "or send `store: true` from the first turn, which keeps it on a provider that does."
        )
    if any(body.get(name) for name in STATE):
        origin.relies_on |= {"responses", "state"}
    if body.get("store") or body.get("top_logprobs"):
        origin.relies_on.add("responses")
    if "reasoning.encrypted_content" in (body.get("include") or ()):
        origin.relies_on.add("signed")
    if body.get("store") is not False:
        origin.relies_on.add("storing")

    given = body.get("input") or []
    messages = messages_of([{"role": "user", "content": given}] if isinstance(given, str) else given, origin)
    if instructions := body.get("instructions"):
        messages.insert(0, {"role": "system", "content": instructions})
    offered, choice = body.get("tools") or [], body.get("tool_choice")
    own = [tool for tool in offered if tool["type"] == "function"]
    if isinstance(choice, dict):
        choice = parts.forced(choice["name"]) if choice["type"] == "function" else "required"
    if len(own) < len(offered) or (choice == "required" and body.get("tool_choice") != "required"):
        origin.relies_on.add("responses")
    text = body.get("text") or {}
    return present(
        model=body.get("model"),
        messages=messages or ([{"role": "user", "content": ""}] if "state" in origin.relies_on else []),
        max_tokens=body.get("max_output_tokens"),
        stream=body.get("stream"),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        user=body.get("user"),
        tools=[parts.function_tool(tool, tool.get("parameters")) for tool in own],
        tool_choice=choice if own else None,
        parallel_tool_calls=body.get("parallel_tool_calls") if own else None,
        reasoning_effort=(body.get("reasoning") or {}).get("effort"),
        response_format=format_of(text.get("format") or {"type": "text"}),
    )


def format_of(wanted: Document) -> Document | None:
    if wanted["type"] == "json_schema":
        return {
            "type": "json_schema",
            "json_schema": {name: each for name, each in wanted.items() if name != "type"},
        }
    return None if wanted["type"] == "text" else wanted


def messages_of(items: list[Document], origin: Origin) -> list[Document]:
    messages: list[Document] = []
    attached: list[Document] = []  # from tools, which must all have answered before the user speaks
    extra = None
    for item in items:
        kind = item.get("type") or ("message" if "role" in item else "item_reference")
        if attached and kind != "function_call_output":
            messages.append({"role": "user", "content": attached})
            attached = []
        if kind == "message" and item["role"] == "assistant" and messages and "tool_calls" in messages[-1]:
            said = [*parts_of(messages[-1]["content"] or [], origin), *parts_of(item["content"], origin)]
            messages[-1]["content"] = parts.content_of(said)  # nothing may part a call from its result
        elif kind == "message":
            messages.append(
                {"role": item["role"], "content": parts.content_of(parts_of(item["content"], origin))}
            )
        elif kind == "function_call":
            if not (messages and messages[-1]["role"] == "assistant"):
                messages.append({"role": "assistant", "content": None})
            call = ToolCall(item["call_id"], item["name"], item["arguments"], extra)
            messages[-1].setdefault("tool_calls", []).append(call.as_chat())
            extra = None
        elif kind == "function_call_output":
            message, more = parts.tool_result(item["call_id"], parts_of(item["output"], origin))
            messages.append(message)
            attached += more
        elif kind == "reasoning":
            extra = unsealed(item.get("encrypted_content"))
            origin.relies_on |= set() if extra else {"signed"}
        else:
            origin.relies_on |= {"responses", "state"} if kind == "item_reference" else {"responses"}
            messages.append({"role": "user", "content": dumps(item)})
    return messages + ([{"role": "user", "content": attached}] if attached else [])


def parts_of(content: Any, origin: Origin) -> list[Document]:
    found = []
    for part in [parts.text_part(content)] if isinstance(content, str) else content:
        match part:
            case {"text": text} | {"refusal": text}:
                found.append(parts.text_part(text))
            case {"type": "input_image", "image_url": str(url)}:
                found.append(parts.image_part(url, part.get("detail")))
            case {"type": "input_file", "file_data": str(data)}:
                found.append(parts.file_part(data, part.get("filename")))
            case _:
                origin.relies_on |= {"responses", "state"} if part.get("file_id") else {"responses"}
                found.append({"type": "file"})
    return found
