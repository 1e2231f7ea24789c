"""Requests in Anthropic's Messages API."""

import re
from collections.abc import Callable, Iterator

from models_registry.adapters import adapting, schemas
from models_registry.adapters.answer import Answer, as_object, thinking_of, unsealed
from models_registry.adapters.base import ChatBody, Document, Prompt
from models_registry.adapters.clients.messages_request import blocks_of
from models_registry.adapters.clients.parts import present, text_part
from models_registry.adapters.wires.messages_decoder import OWNER, MessagesDecoder

USUAL_LIMIT = 4096
EFFORTS = ("low", "medium", "high", "xhigh", "max")
ID = re.compile(r"[A-Za-z0-9_-]+")
MARKER = {"cache_control": {"type": "ephemeral"}}
CHOICES = {"auto": "auto", "required": "any", "none": "none"}
TRANSLATED = {*adapting.COMMON, "parallel_tool_calls", "cache_control"}
UNTAKEN_THINKING = {"adaptive": "no_adaptive_thinking", "enabled": "no_thinking_budget"}


class MessagesWire:
    name = "messages"

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        origin = prompt.origin
        own = origin is not None and origin.protocol == "messages"
        body = passed_on(origin.body, prompt) if origin and own else translated(prompt)
        if not (origin and own and origin.marks):
            mark(body, prompt)
        limit = prompt.limit or prompt.max_output or USUAL_LIMIT
        return "/messages", body | {"model": prompt.key, "max_tokens": limit}

    def decoder(self, answer: Answer) -> MessagesDecoder:
        return MessagesDecoder(answer)


def passed_on(given: Document, prompt: Prompt) -> Document:
    """As it came, but for what other providers left in its history, and what another model would reject."""
    fit = adapting.id_fitter(prompt, ID)
    messages = [
        each
        if isinstance(each["content"], str)
        else each | {"content": list(mended(each["content"], prompt, fit))}
        for each in given["messages"]
    ]
    body = given | {"messages": messages}
    thinking = given.get("thinking") or {}
    limit = prompt.limit or 0
    cramped = limit != given.get("max_tokens") and thinking.get("budget_tokens", 0) >= limit
    if (prompt.moved and UNTAKEN_THINKING.get(thinking.get("type", "")) in prompt.traits) or (
        thinking and cramped
    ):
        body = adapting.without(body, ["thinking"], prompt)
        if managed := body.get("context_management"):  # clearing thinking needs it to be on
            edits = [each for each in managed.get("edits", ()) if "thinking" not in each["type"]]
            body["context_management"] = managed | {"edits": edits}
    if prompt.moved:
        body = adapting.without(body, ["speed"], prompt)
    if prompt.moved and "no_sampling" in prompt.traits:
        body = adapting.without(body, adapting.SAMPLING, prompt)
    if prompt.moved and (config := given.get("output_config")):
        body["output_config"] = present(
            **config | {"effort": adapting.effort(config.get("effort"), prompt, EFFORTS)}
        )
    return body


def mended(blocks: list[Document], prompt: Prompt, fit: Callable[[str], str]) -> Iterator[Document]:
    """Signed thinking must open its turn."""
    rest = []
    for block in blocks:
        if block["type"] == "redacted_thinking" and (extra := unsealed(block.get("data"))):
            own = thinking_of(extra, OWNER, prompt.key)
            if not own:
                prompt.note("signatures")
            yield from own
        elif name := {"tool_use": "id", "tool_result": "tool_use_id"}.get(block["type"]):
            rest.append(block | {name: fit(block[name])})
        else:
            rest.append(block)
    yield from rest


def translated(prompt: Prompt) -> Document:
    chat = adapting.fitted(prompt, translated=True)
    adapting.note_dropped(prompt, chat.keys() - TRANSLATED)  # this version of the API takes no sampling
    system, messages = adapting.split_system(chat, prompt)
    fit, schema = adapting.id_fitter(prompt, ID), schemas.wanted_by(chat)
    config = present(
        effort=adapting.effort(chat.get("reasoning_effort"), prompt, EFFORTS),
        format=schema and {"type": "json_schema", "schema": schemas.closed(schema, prompt)},
    )
    return present(
        system=[text_part(part["text"]) | marker_on(part) for part in system],
        messages=adapting.alternating([turn(message, prompt, fit) for message in messages]),
        stream=chat.get("stream"),
        stop_sequences=adapting.stops(chat),
        tools=[
            tool(each["function"]) | present(cache_control=adapting.tool_marker(each))
            for each in chat.get("tools", ())
        ],
        tool_choice=tool_choice(chat) if chat.get("tools") else None,
        output_config=config or None,
        cache_control=chat.get("cache_control"),
    )


def turn(message: Document, prompt: Prompt, fit: Callable[[str], str]) -> tuple[str, list[Document]]:
    parts = adapting.parts_of(message)
    if message["role"] == "tool":
        result = present(
            type="tool_result", tool_use_id=fit(message["tool_call_id"]), content=[*map(block, parts)]
        )
        return "user", [result | present(cache_control=adapting.marker_of(message))]
    blocks = [block(part) | marker_on(part) for part in parts]
    thinking = []
    for call in message.get("tool_calls") or ():
        thinking += thinking_of(call.get("extra_content"), OWNER, prompt.key)
        name, arguments = call["function"]["name"], as_object(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": fit(call["id"]), "name": name, "input": arguments})
    if blocks:
        blocks[-1] |= marker_on(message)
    return message["role"], thinking + blocks


def marker_on(given: Document) -> Document:
    return present(cache_control=given.get("cache_control"))


def block(part: Document) -> Document:
    if part["type"] == "text":
        return text_part(part["text"])
    url = part["image_url"]["url"] if part["type"] == "image_url" else part["file"]["file_data"]
    kind = "image" if part["type"] == "image_url" else "document"
    if url.startswith("http"):
        return {"type": kind, "source": {"type": "url", "url": url}}
    media, data = adapting.inline(url)
    return {"type": kind, "source": {"type": "base64", "media_type": media, "data": data}}


def tool(function: Document) -> Document:
    schema = {"type": "object"} | (function.get("parameters") or {})
    return present(name=function["name"], description=function.get("description"), input_schema=schema)


def tool_choice(chat: ChatBody) -> Document:
    asked = chat.get("tool_choice", "auto")
    choice = (
        {"type": "tool", "name": asked["function"]["name"]}
        if isinstance(asked, dict)
        else {"type": CHOICES[asked]}
    )
    one_at_a_time = chat.get("parallel_tool_calls") is False and asked != "none"
    return choice | {"disable_parallel_tool_use": True} if one_at_a_time else choice


def mark(body: Document, prompt: Prompt) -> None:
    def ending_in_a_marker(content: str | list[Document]) -> list[Document]:
        *blocks, last = blocks_of(content)
        return [*blocks, last if "thinking" in last.get("type", "") else last | MARKER]

    if "system" in prompt.marks and (
        name := next((name for name in ("system", "tools") if body.get(name)), None)
    ):
        body[name] = ending_in_a_marker(body[name])
    messages = body["messages"]
    for place in adapting.marked_places(prompt.marks, messages):
        messages[place] = messages[place] | {"content": ending_in_a_marker(messages[place]["content"])}
