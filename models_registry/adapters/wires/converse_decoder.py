"""Reads the answers of Bedrock's Converse API."""

from collections.abc import Iterator

lazy from botocore.eventstream import EventStreamBuffer, ParserError

from models_registry.adapters.answer import Answer, counted, dumps, lengthen, loads
from models_registry.adapters.base import Document, ProviderError
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import MAX_EVENT_BYTES

OWNER = "bedrock"
FINISHES = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "guardrail_intervened": "content_filter",
    "content_filtered": "content_filter",
}


class ConverseDecoder:
    def __init__(self, answer: Answer) -> None:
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
                lengthen(self._thoughts[index], field, text)
            answer.say(thought.get("text"), "reasoning_content")
