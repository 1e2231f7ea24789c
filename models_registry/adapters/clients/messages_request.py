"""A Messages request as a chat completion's. What has no place there is noted on its origin."""

from collections.abc import Iterator
from typing import Any

from models_registry.adapters import schemas
from models_registry.adapters.answer import ToolCall, dumps, unsealed
from models_registry.adapters.base import ChatBody, Document, Origin
from models_registry.adapters.clients import parts
from models_registry.adapters.clients.parts import present

TRANSLATED = {
    *("model", "messages", "system", "max_tokens", "stream", "temperature", "top_p", "stop_sequences"),
    *("tools", "tool_choice", "output_config", "cache_control"),
}
STATE = ("container", "thread", "resumption")
ONLY_THERE = (*STATE, "mcp_servers", "inference_geo", "output_format", "compaction")
CHOICES = {"auto": "auto", "any": "required", "none": "none"}


def as_chat(origin: Origin) -> ChatBody:
    body = origin.body
    origin.lost |= body.keys() - TRANSLATED
    if any(body.get(name) for name in ONLY_THERE):
        origin.relies_on.add("messages")
    if any(message["role"] == "system" for message in body["messages"]):
        origin.relies_on.add("late_system")
    if any(body.get(name) for name in STATE):
        origin.relies_on.add("state")
    system, offered = blocks_of(body.get("system") or []), body.get("tools") or []
    messages = [{"role": "system", "content": parts.content_of(parts_of(system, origin))}] if system else []
    for message in body["messages"]:
        messages += turns(message["role"], blocks_of(message["content"]), origin)
    if messages and messages[-1]["role"] == "assistant":
        origin.relies_on.add("prefill")
    if any("cache_control" in each for each in (*system, *offered)):
        origin.marks.add("system")
    if body.get("cache_control"):
        origin.marks.add("last")

    own = [tool for tool in offered if tool.get("type") in (None, "custom")]
    if len(own) < len(offered):
        origin.relies_on.add("messages")
    choice, config = (own and body.get("tool_choice")) or {}, body.get("output_config") or {}
    schema = (config.get("format") or {}).get("schema")
    wanted = {"name": "answer", "schema": schema, "strict": schemas.is_strict(schema)}
    return present(
        model=body.get("model"),
        messages=messages,
        max_tokens=body.get("max_tokens"),
        stream=body.get("stream"),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stop=body.get("stop_sequences"),
        tools=[parts.function_tool(tool, tool["input_schema"]) for tool in own],
        tool_choice=parts.forced(choice["name"]) if "name" in choice else CHOICES.get(choice.get("type", "")),
        parallel_tool_calls=False if choice.get("disable_parallel_tool_use") else None,
        reasoning_effort=config.get("effort"),
        response_format=schema and {"type": "json_schema", "json_schema": wanted},
    )


def blocks_of(content: Any) -> list[Document]:
    return [parts.text_part(content)] if isinstance(content, str) else list(content)


def turns(role: str, blocks: list[Document], origin: Origin) -> Iterator[Document]:
    said, calls, extra = [], [], None
    for block in blocks:
        if block.get("cache_control"):
            origin.marks.add("last")
        match block["type"]:
            case "tool_use":
                calls.append(ToolCall(block["id"], block["name"], dumps(block["input"]), extra).as_chat())
                extra = None
            case "tool_result":
                result = parts_of(blocks_of(block.get("content") or []), origin)
                failed = [parts.text_part("The tool failed.")] if block.get("is_error") else []
                message, attached = parts.tool_result(block["tool_use_id"], failed + result)
                said += attached
                yield message
            case "thinking" | "redacted_thinking":
                extra = unsealed(block.get("data"))
            case _:
                said += parts_of([block], origin)
    if calls:
        yield {"role": role, "content": parts.content_of(said) or None, "tool_calls": calls}
    elif said:
        yield {"role": role, "content": parts.content_of(said)}


def parts_of(blocks: list[Document], origin: Origin) -> list[Document]:
    found = []
    for block in blocks:
        if isinstance(citations := block.get("citations"), dict) and citations.get("enabled"):
            origin.relies_on.add("messages")
        match block:
            case {"type": "text", "text": text} | {
                "type": "document",
                "source": {"type": "text", "data": text},
            }:
                found.append(parts.text_part(text))
            case {"type": "image", "source": {"type": "url", "url": url}}:
                found.append(parts.image_part(url))
            case {"type": kind, "source": {"type": "base64", "media_type": media, "data": data}}:
                url = f"data:{media};base64,{data}"
                found.append(
                    parts.image_part(url) if kind == "image" else parts.file_part(url, block.get("title"))
                )
            case _:
                origin.relies_on |= {"messages", "state"} if "file_id" in dumps(block) else {"messages"}
                found.append({"type": "file"} if "source" in block else parts.text_part(dumps(block)))
    return found
