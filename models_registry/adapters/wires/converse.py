"""Amazon Bedrock's Converse API."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote
from zlib import crc32

from models_registry.adapters import adapting, schemas
from models_registry.adapters.answer import Answer, as_object, counted, dumps, loads, thinking_of
from models_registry.adapters.base import ChatBody, Document, Prompt, ProviderError
from models_registry.adapters.clients.parts import present
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import MAX_EVENT_BYTES
from models_registry.adapters.wires.messages import EFFORTS

OWNER = "bedrock"
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
MARKER = {"cachePoint": {"type": "default"}}
TRANSLATED = {*adapting.COMMON, "temperature", "top_p"}
FINISHES = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "guardrail_intervened": "content_filter",
    "content_filtered": "content_filter",
}


class ConverseWire:
    name = "converse"

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        chat = adapting.fitted(prompt, translated=True)
        adapting.note_dropped(prompt, chat.keys() - TRANSLATED)
        system, turns = adapting.split_system(chat, prompt)
        tools, fit = tool_config(chat), adapting.id_fitter(prompt, ID)
        messages = adapting.alternating([turn(message, prompt, fit, bool(tools)) for message in turns])
        instructions: list[Document] = [{"text": text} for text in system]
        if "cache_markers" in prompt.traits:
            instructions += [MARKER] if instructions and "system" in prompt.marks else []
            for place in adapting.marked_places(prompt, messages):
                messages[place]["content"].append(MARKER)
        body = present(
            system=instructions,
            messages=messages,
            inferenceConfig=inference_config(chat, prompt) or None,
            toolConfig=tools,
            outputConfig=output_config(chat, prompt) or None,
        )
        return f"/model/{quote(prompt.key, safe='')}/converse{'-stream' if chat.get('stream') else ''}", body

    def decoder(self, answer: Answer) -> "ConverseDecoder":
        return ConverseDecoder(answer)


def inference_config(chat: ChatBody, prompt: Prompt) -> Document:
    """Its temperature ends at 1, and some models take only one of that and `topP`."""
    temperature, top_p = chat.get("temperature"), chat.get("top_p")
    if temperature is not None:
        prompt.note(*["temperature"] * (temperature > 1), *["top_p"] * (top_p is not None))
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
    """It takes tool blocks only along with tools, and has no way to forbid those. So they may become text."""
    blocks = [block(part) for part in adapting.parts_of(message)]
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
    thinking = [each for call in calls for each in thinking_of(call.get("extra_content"), OWNER, prompt.key)]
    for call in calls:
        name, arguments = call["function"]["name"], as_object(call["function"]["arguments"])
        blocks.append({"toolUse": {"toolUseId": fit(call["id"]), "name": name, "input": arguments}})
    return message["role"], thinking + blocks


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


class ConverseDecoder:
    def __init__(self, answer: Answer) -> None:
        from botocore.eventstream import EventStreamBuffer  # slow to import, and mostly not needed

        self._answer, self._buffer, self._unread = answer, EventStreamBuffer(), 0
        self._thoughts: dict[int, Document] = {}

    def whole(self, document: Document) -> None:
        for index, each in enumerate(document["output"]["message"]["content"]):
            if use := each.get("toolUse"):
                self._answer.call(index, use["toolUseId"], use["name"])
                each = {"toolUse": {"input": dumps(use["input"])}}
            elif thought := each.get("reasoningContent"):
                each = {"reasoningContent": thought.get("reasoningText", thought)}
            self._continue(index, each)
        self.event({"messageStop": document})
        self.event({"metadata": document})

    def events(self, data: bytes) -> Iterator[tuple[Document, bytes]]:
        from botocore.eventstream import ParserError

        self._buffer.add_data(data)
        self._unread += len(data)
        try:
            for message in self._buffer:
                self._unread, headers = 0, message.headers
                if headers.get(":message-type") != "event":
                    detail = loads(message.payload or b"{}") | {"type": headers.get(":exception-type")}
                    raise classified(detail)
                yield {headers[":event-type"]: loads(message.payload)}, b""
        except ParserError:
            raise ProviderError("bad_reply") from None
        if self._unread > MAX_EVENT_BYTES:
            raise ProviderError("bad_reply")
        if not data and self._answer.finish:
            yield {"metadata": {}}, b""

    def event(self, document: Document) -> None:
        answer = self._answer
        match document:
            case {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": use}}}:
                answer.call(index, use["toolUseId"], use["name"])
            case {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}:
                self._continue(index, delta)
            case {"messageStop": {"stopReason": reason}}:
                if reason.startswith("malformed"):
                    raise ProviderError("bad_reply")
                answer.end(FINISHES.get(reason, "length"))
            case {"metadata": metadata}:
                usage = metadata.get("usage") or {}
                read, written = (usage.get(f"cache{name}InputTokens") or 0 for name in ("Read", "Write"))
                tokens_in = (usage.get("inputTokens") or 0) + read + written
                answer.usage, answer.complete = (
                    counted(tokens_in, usage.get("outputTokens"), read, written),
                    True,
                )

    def _continue(self, index: int, delta: Document) -> None:
        answer = self._answer
        answer.say(delta.get("text"))
        if use := delta.get("toolUse"):
            answer.argue(index, use["input"])
        if thought := delta.get("reasoningContent"):
            if "redactedContent" in thought:
                answer.think(OWNER, {"reasoningContent": thought})
                return
            if index not in self._thoughts:
                self._thoughts[index] = {"text": ""}
                answer.think(OWNER, {"reasoningContent": {"reasoningText": self._thoughts[index]}})
            for field, text in thought.items():
                self._thoughts[index][field] = self._thoughts[index].get(field, "") + text
            answer.say(thought.get("text"), "reasoning_content")
