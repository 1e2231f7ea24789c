"""OpenAI's Responses API."""

import re
from collections.abc import Callable, Iterator

from models_registry.adapters import adapting
from models_registry.adapters.answer import Answer, thinking_of, unsealed
from models_registry.adapters.base import Document, Prompt
from models_registry.adapters.clients.parts import present
from models_registry.adapters.wires.responses_decoder import OWNER, ResponsesDecoder

ID = re.compile(r".{1,64}")
SAME = (
    *("stream", "temperature", "top_p", "user", "parallel_tool_calls", "service_tier", "metadata"),
    *("prompt_cache_key", "prompt_cache_retention", "safety_identifier"),
)
TRANSLATED = {*adapting.COMMON, *SAME, "verbosity", "store"} - {"stop"}


class ResponsesWire:
    name = "responses"

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        origin = prompt.origin
        body = (
            passed_on(origin.body, prompt)
            if origin and origin.protocol == "responses"
            else translated(prompt)
        )
        return "/responses", body | present(model=prompt.key, max_output_tokens=prompt.limit)

    def decoder(self, answer: Answer) -> ResponsesDecoder:
        return ResponsesDecoder(answer)


def passed_on(given: Document, prompt: Prompt) -> Document:
    """As it came, but for what other providers left in its history, and what another model would reject."""
    body = dict(given)
    if isinstance(given.get("input"), list):
        body["input"] = list(mended(given["input"], prompt))
    if prompt.moved and "no_sampling" in prompt.traits:
        body = adapting.without(body, adapting.SAMPLING, prompt)
    if prompt.moved and (reasoning := given.get("reasoning")):
        if adapting.effort("medium", prompt) is None:  # it does not reason at all
            del body["reasoning"]
        elif "effort" in reasoning:
            body["reasoning"] = reasoning | {"effort": adapting.effort(reasoning["effort"], prompt)}
    return body


def mended(items: list[Document], prompt: Prompt) -> Iterator[Document]:
    for item in items:
        if extra := unsealed(item.get("encrypted_content")):
            own = thinking_of(extra, OWNER, prompt.key)
            if not own:
                prompt.note("signatures")
            yield from own
        elif "_unstored_" not in (item.get("id") or ""):
            yield item
        elif item.get("type") == "message":  # the provider would look for an item with that ID
            yield {"role": item["role"], "content": "".join(part.get("text", "") for part in item["content"])}
        else:
            yield {name: value for name, value in item.items() if name != "id"}


def translated(prompt: Prompt) -> Document:
    chat = adapting.fitted(prompt, translated=True)
    adapting.note_dropped(prompt, chat.keys() - TRANSLATED)
    fit, choice, wanted = adapting.id_fitter(prompt, ID), chat.get("tool_choice"), chat.get("response_format")
    shape = wanted and {"type": wanted["type"], **wanted.get("json_schema", {})}
    # Unlike chat completions, it stores by default, and makes tools strict by default.
    tools = [
        {"type": "function", "strict": False, "parameters": None} | each["function"]
        for each in chat.get("tools", ())
    ]
    return present(
        **{name: chat.get(name) for name in SAME},
        input=[*items_of(message, prompt, fit) for message in chat["messages"]],
        store=bool(chat.get("store")),
        include=["reasoning.encrypted_content"] if tools and "no_effort_high" not in prompt.traits else None,
        tools=tools,
        tool_choice={"type": "function", "name": choice["function"]["name"]}
        if isinstance(choice, dict)
        else choice,
        text=present(format=shape, verbosity=chat.get("verbosity")) or None,
        reasoning=present(effort=chat.get("reasoning_effort")) or None,
    )


def items_of(message: Document, prompt: Prompt, fit: Callable[[str], str]) -> Iterator[Document]:
    role, parts, calls = message["role"], adapting.parts_of(message), message.get("tool_calls") or ()
    only_text = all(part["type"] == "text" for part in parts)
    content = "\n\n".join(part["text"] for part in parts) if only_text else list(map(input_part, parts))
    if role == "tool":
        yield {"type": "function_call_output", "call_id": fit(message["tool_call_id"]), "output": content}
        return
    for call in calls:
        yield from thinking_of(call.get("extra_content"), OWNER, prompt.key)
    if content or not calls:
        yield {"type": "message", "role": role, "content": content}
    for call in calls:
        function = {name: call["function"][name] for name in ("name", "arguments")}
        yield {"type": "function_call", "call_id": fit(call["id"])} | function


def input_part(part: Document) -> Document:
    match part["type"]:
        case "text":
            return {"type": "input_text", "text": part["text"]}
        case "image_url":
            image = part["image_url"]
            return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
    return {"type": "input_file", **part["file"]}
