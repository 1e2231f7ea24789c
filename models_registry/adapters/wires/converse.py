"""Amazon Bedrock's Converse API."""

import re
from collections.abc import Callable
from urllib.parse import quote
from zlib import crc32

from models_registry.adapters import adapting, schemas
from models_registry.adapters.answer import Answer, as_object, dumps, thinking_of
from models_registry.adapters.base import ChatBody, Document, Prompt
from models_registry.adapters.clients.parts import present
from models_registry.adapters.wires.converse_decoder import OWNER, ConverseDecoder
from models_registry.adapters.wires.messages import EFFORTS
from models_registry.traits import MARKED

ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
MARKER = {"cachePoint": {"type": "default"}}
TRANSLATED = {*adapting.COMMON, "temperature", "top_p", "cache_control"}


class ConverseWire:
    name = "converse"

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        chat = adapting.fitted(prompt, translated=True)
        adapting.note_dropped(prompt, chat.keys() - TRANSLATED)
        system, turns = adapting.split_system(chat, prompt)
        tools, fit = tool_config(chat), adapting.id_fitter(prompt, ID)
        messages = adapting.alternating([turn(message, prompt, fit, bool(tools)) for message in turns])
        instructions = blocks_of(system, prompt)
        if instructions and (
            "system" in prompt.marks or any(map(adapting.tool_marker, chat.get("tools", ())))
        ):
            mark(instructions, prompt)
        for place in adapting.marked_places(
            ["last"] if chat.get("cache_control") else prompt.marks, messages
        ):
            mark(messages[place]["content"], prompt)
        body = present(
            system=instructions,
            messages=messages,
            inferenceConfig=inference_config(chat, prompt) or None,
            toolConfig=tools,
            outputConfig=output_config(chat, prompt) or None,
        )
        return f"/model/{quote(prompt.key, safe='')}/converse{'-stream' if chat.get('stream') else ''}", body

    def decoder(self, answer: Answer) -> ConverseDecoder:
        return ConverseDecoder(answer)


def inference_config(chat: ChatBody, prompt: Prompt) -> Document:
    """Its temperature ends at 1, and some models take only one of that and `topP`."""
    temperature, top_p = chat.get("temperature"), chat.get("top_p")
    if temperature is not None:
        if temperature > 1:
            prompt.note("temperature")
        if top_p is not None:
            prompt.note("top_p")
        temperature, top_p = min(temperature, 1), None
    return present(
        maxTokens=prompt.limit, temperature=temperature, topP=top_p, stopSequences=adapting.stops(chat)
    )


def output_config(chat: ChatBody, prompt: Prompt) -> Document:
    schema = schemas.wanted_by(chat)
    structure = schema and {"jsonSchema": {"name": "answer", "schema": dumps(schemas.closed(schema, prompt))}}
    return present(
        textFormat=structure and {"type": "json_schema", "structure": structure},
        effort=adapting.effort(chat.get("reasoning_effort"), prompt, EFFORTS),
    )


def tool_config(chat: ChatBody) -> Document | None:
    choice = chat.get("tool_choice")
    if choice == "none" or not chat.get("tools"):
        return None
    specs = [
        present(name=function["name"], description=function.get("description") or None)
        | {"inputSchema": {"json": {"type": "object"} | (function.get("parameters") or {})}}
        for function in (tool["function"] for tool in chat["tools"])
    ]
    forced: Document | None = (
        {"tool": {"name": choice["function"]["name"]}} if isinstance(choice, dict) else None
    )
    return present(
        tools=[{"toolSpec": spec} for spec in specs],
        toolChoice={"any": {}} if choice == "required" else forced,
    )


def turn(
    message: Document, prompt: Prompt, fit: Callable[[str], str], has_tools: bool
) -> tuple[str, list[Document]]:
    parts, is_result = adapting.parts_of(message), message["role"] == "tool"
    # A marker cannot stand inside a tool's result.
    said = [*map(block, parts)] if is_result else blocks_of(parts, prompt)
    role, blocks = with_tools(message, said, prompt, fit, has_tools)
    if blocks and (adapting.marker_of(message) if is_result else message.get("cache_control")):
        mark(blocks, prompt)
    return role, blocks


def with_tools(
    message: Document, blocks: list[Document], prompt: Prompt, fit: Callable[[str], str], has_tools: bool
) -> tuple[str, list[Document]]:
    """It takes tool blocks only along with tools, and has no way to forbid those. So they may become text."""
    calls = message.get("tool_calls") or ()
    if not has_tools and (calls or message["role"] == "tool"):
        prompt.note("tool_history")
        told = [
            {"text": f"Called {each['function']['name']} with {each['function']['arguments']}"}
            for each in calls
        ]
        return ("assistant", blocks + told) if calls else ("user", [{"text": "The tool answered:"}, *blocks])
    if message["role"] == "tool":
        result = {"toolUseId": fit(message["tool_call_id"]), "content": blocks or [{"text": "(nothing)"}]}
        return "user", [{"toolResult": result}]
    thinking = [*thinking_of(call.get("extra_content"), OWNER, prompt.key) for call in calls]
    for call in calls:
        name, arguments = call["function"]["name"], as_object(call["function"]["arguments"])
        blocks.append({"toolUse": {"toolUseId": fit(call["id"]), "name": name, "input": arguments}})
    return message["role"], thinking + blocks


def blocks_of(parts: list[Document], prompt: Prompt) -> list[Document]:
    blocks = []
    for part in parts:
        blocks.append(block(part))
        if part.get("cache_control"):
            mark(blocks, prompt)
    return blocks


def mark(blocks: list[Document], prompt: Prompt) -> None:
    """A model that has no cache rejects a marker."""
    if MARKED not in prompt.traits:
        prompt.note("cache_control")
    elif blocks[-1] is not MARKER:
        blocks.append(MARKER)


def block(part: Document) -> Document:
    if part["type"] == "text":
        return {"text": part["text"]}
    media, data = adapting.inline(
        part["image_url"]["url"] if part["type"] == "image_url" else part["file"]["file_data"]
    )
    content = {"format": media.partition("/")[2].replace("jpg", "jpeg"), "source": {"bytes": data}}
    if part["type"] == "image_url":
        return {"image": content}
    return {
        "document": content | {"name": f"document-{crc32(data.encode())}"}
    }  # names must differ, and be plain
