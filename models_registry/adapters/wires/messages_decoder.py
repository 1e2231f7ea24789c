"""Answers in Anthropic's Messages API."""

from models_registry.adapters.answer import Answer, counted, dumps, lengthen
from models_registry.adapters.base import Document
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import TypedEvents
from models_registry.prices import Usage

OWNER = "anthropic"
MOST_USES = 10_000
FINISHES = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}


class MessagesDecoder(TypedEvents):
    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self._answer = answer
        self._usage: Document = {}
        self._thoughts: dict[int, Document] = {}

    def whole(self, document: Document) -> None:
        if document.get("error"):
            raise classified(document["error"])
        self._answer.named(document.get("id"), document.get("model"))
        for index, block in enumerate(document["content"]):
            self._begin(index, block)
            if block["type"] == "tool_use":
                self._answer.argue(index, dumps(block["input"]))
        self._end(document, document.get("usage"))

    def event(self, document: Document) -> None:
        match document["type"]:
            case "message_start":
                self._answer.named(document["message"].get("id"), document["message"].get("model"))
                self._usage = dict(document["message"].get("usage") or {})
                self._answer.opening_usage = usage_from(self._usage)
            case "content_block_start":
                self._begin(document["index"], document["content_block"])
            case "content_block_delta":
                self._continue(document["index"], document["delta"])
            case "message_delta":
                self._end(document["delta"], document.get("usage"))
            case "message_stop":
                self._answer.complete = True
            case "error":
                raise classified(document.get("error"))

    def _begin(self, index: int, block: Document) -> None:
        answer = self._answer
        match block["type"]:
            case "text":
                answer.say(block.get("text"))
                answer.exact &= not block.get("citations")
            case "tool_use":
                answer.call(index, block["id"], block["name"])
            case "thinking" | "redacted_thinking":
                self._thoughts[index] = dict(block)
                answer.think(OWNER, self._thoughts[index])
                answer.say(block.get("thinking"), "reasoning_content")
                answer.started = True  # its text may be left out, however long it takes
            case _:
                answer.started, answer.exact = True, False

    def _continue(self, index: int, delta: Document) -> None:
        answer = self._answer
        match delta["type"]:
            case "text_delta":
                answer.say(delta["text"])
            case "input_json_delta" if index in answer.calls:
                answer.argue(index, delta["partial_json"])
            case "thinking_delta" | "signature_delta":
                field, thought = delta["type"].removesuffix("_delta"), self._thoughts[index]
                lengthen(thought, field, delta[field])
                answer.say(delta.get("thinking"), "reasoning_content")
            case _:
                answer.exact = False

    def _end(self, stop: Document, usage: Document | None) -> None:
        self._usage |= {name: count for name, count in (usage or {}).items() if count is not None}
        self._answer.usage = usage_from(self._usage)
        searches = (self._usage.get("server_tool_use") or {}).get("web_search_requests")
        self._answer.paid_tool_uses = searches if type(searches) is int and 0 <= searches <= MOST_USES else 0
        self._answer.exact &= stop.get("stop_reason") != "stop_sequence"
        self._answer.exact &= bool(self._answer.calls) or not self._answer.parts["reasoning_content"]
        self._answer.end(FINISHES.get(stop.get("stop_reason") or "end_turn", "length"))


def usage_from(wire: Document) -> Usage | None:
    """Its `input_tokens` leaves out what was read from the cache and written to it, and compaction."""
    steps = [wire, *(each for each in wire.get("iterations") or () if each.get("type") == "compaction")]
    plain, read, written, output = (
        sum(step.get(f"{name}_tokens") or 0 for step in steps)
        for name in ("input", "cache_read_input", "cache_creation_input", "output")
    )
    thinking = (wire.get("output_tokens_details") or {}).get("thinking_tokens")
    for_an_hour = (wire.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")
    return counted(plain + read + written, output, read, written, thinking, for_an_hour)
