"""Makes a request fit a model that it was not written for. Each change is noted, by name only."""

import re
from collections.abc import Callable, Collection
from hashlib import blake2b
from typing import Any

from models_registry.adapters.base import ChatBody, Document, Mark, Prompt
from models_registry.traits import EFFORTS

SAMPLING = ("temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty")
# Any other name may be the caller's own text, which the ledger never holds.
NAMEABLE = {
    *SAMPLING,
    *("strict", "speed", "cache_control", "min_p", "repetition_penalty", "chat_template_kwargs"),
    *("seed", "user", "metadata", "store", "service_tier", "prediction", "verbosity", "thinking", "include"),
    *("truncation", "prompt_cache_key", "safety_identifier", "parallel_tool_calls", "context_management"),
}
# What other protocols can take from a chat request.
COMMON = {
    *(
        "model",
        "messages",
        "max_tokens",
        "max_completion_tokens",
        "stream",
        "stream_options",
        "stop",
        "tools",
    ),
    *("tool_choice", "response_format", "reasoning_effort"),
}
USUAL_ID, SHORT_ID = re.compile(r"[A-Za-z0-9_-]{1,40}"), re.compile("[A-Za-z0-9]{9}")


def note_dropped(prompt: Prompt, names: Collection[str]) -> None:
    prompt.note(*sorted(name if name in NAMEABLE else "other_fields" for name in names))


def without(body: Document, names: Collection[str], prompt: Prompt) -> Document:
    note_dropped(prompt, [name for name in names if body.get(name) is not None])
    return {name: value for name, value in body.items() if name not in names}


def fitted(prompt: Prompt, translated: bool) -> ChatBody:
    """The chat form, with no parameter that the model would reject."""
    if translated and prompt.origin:
        note_dropped(prompt, prompt.origin.lost)
    body = without(prompt.body, SAMPLING, prompt) if "no_sampling" in prompt.traits else prompt.body
    if "reasoning_effort" in body:
        body = body | {"reasoning_effort": effort(body["reasoning_effort"], prompt)}
    return {name: value for name, value in body.items() if value is not None and (name, value) != ("n", 1)}


def effort(asked: Any, prompt: Prompt, known: Collection[str] = EFFORTS) -> Any:
    """The nearest that the model takes, or None."""
    if asked not in EFFORTS:
        return asked
    taken = [each for each in known if f"no_effort_{each}" not in prompt.traits]
    nearest = min(taken, key=lambda each: abs(EFFORTS.index(each) - EFFORTS.index(asked)), default=None)
    if nearest != asked:
        prompt.note("effort")
    return nearest


def id_fitter(prompt: Prompt, pattern: re.Pattern[str] = USUAL_ID) -> Callable[[str], str]:
    """The same ID always becomes the same one, so a call and its result stay a pair in every turn."""
    wanted = SHORT_ID if "short_tool_ids" in prompt.traits else pattern

    def fit(call_id: str) -> str:
        if wanted.fullmatch(call_id):
            return call_id
        prompt.note("tool_call_ids")
        return blake2b(call_id.encode(), digest_size=8).hexdigest()[: 9 if wanted is SHORT_ID else None]

    return fit


def parts_of(message: Document) -> list[Document]:
    """Without empty texts, which some providers reject."""
    content = message.get("content") or message.get("refusal") or []
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts = [
        {"type": "text", "text": part["refusal"]} if part["type"] == "refusal" else part for part in parts
    ]
    return [part for part in parts if part["type"] != "text" or part["text"].strip()]


def marker_of(message: Document) -> Any:
    """A chat caller's `cache_control`, on the message itself or on any of its parts."""
    parts = message["content"] if isinstance(message.get("content"), list) else ()
    return next(filter(None, (each.get("cache_control") for each in (message, *parts))), None)


def marked_parts(message: Document) -> list[Document]:
    """A marker on the message itself stands for one on its last part."""
    parts = parts_of(message)
    if parts and (marker := message.get("cache_control")):
        parts[-1] = parts[-1] | {"cache_control": marker}
    return parts


def tool_marker(tool: Document) -> Any:
    return tool.get("cache_control") or tool["function"].get("cache_control")


def inline(url: str) -> tuple[str, str]:
    """The media type and the base64 of a data URL. A file may be given as bare base64."""
    head, comma, data = url.partition(",")
    return (head.removeprefix("data:").partition(";")[0], data) if comma else ("application/pdf", url)


def split_system(body: ChatBody, prompt: Prompt) -> tuple[list[Document], list[Document]]:
    """For protocols that take instructions apart, and only before the conversation."""
    system, messages = list[Document](), list[Document]()
    for message in body["messages"]:
        if message["role"] in ("system", "developer"):
            system += marked_parts(message)
            if messages:
                prompt.note("system_messages")
        else:
            messages.append(message)
    if not messages or messages[0]["role"] == "assistant":  # they want the user to speak first
        messages.insert(0, {"role": "user", "content": "Begin."})
        prompt.note("opening")
    if any(tool["function"].get("strict") for tool in body.get("tools", ())):
        prompt.note("strict")
    if (body.get("response_format") or {}).get("type") == "json_object":
        system.append(
            {"type": "text", "text": "Answer with one JSON object, and nothing before or after it."}
        )
        prompt.note("json_by_instruction")
    return system, messages


def alternating(turns: list[tuple[str, list[Document]]]) -> list[Document]:
    merged: list[Document] = []
    for role, blocks in turns:
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += blocks
        elif blocks:
            merged.append({"role": role, "content": list(blocks)})
    return merged


def marked_places(marks: Collection[Mark], messages: list[Document]) -> list[int]:
    places = (("history", 2), ("last", 1))
    return [len(messages) - back for mark, back in places if mark in marks and len(messages) >= back]


def stops(body: ChatBody) -> list[str]:
    stop = body.get("stop") or []
    return [stop] if isinstance(stop, str) else list(stop)
