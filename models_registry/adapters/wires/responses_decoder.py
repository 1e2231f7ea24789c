"""Reads the answers of the Responses API."""

from models_registry.adapters.answer import Answer, counted
from models_registry.adapters.base import Document
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import TypedEvents

OWNER = "openai"
FINISHES = {"max_output_tokens": "length", "content_filter": "content_filter"}
PAID_ITEMS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call")
FIELDS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "refusal",
    "response.reasoning_text.delta": "reasoning_content",
    "response.reasoning_summary_text.delta": "reasoning_content",
}


class ResponsesDecoder(TypedEvents):
    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self._answer = answer

    def whole(self, document: Document) -> None:
        self._answer.named(document.get("id"), document.get("model"))
        for item in document.get("output") or ():
            for part in (item.get("content") or ()) if item["type"] == "message" else ():
                self._answer.say(part.get("text"))
                self._answer.say(part.get("refusal"), "refusal")
            self._done(item)
        if "output" not in document and not document.get("error"):
            raise ValueError("It is not a response")
        self._end(document)

    def event(self, document: Document) -> None:
        answer = self._answer
        match kind := document["type"]:
            case "response.created":
                answer.named(document["response"].get("id"), document["response"].get("model"))
            case "response.output_item.added" if document["item"]["type"] == "function_call":
                self._begin(document["item"])
            case "response.output_item.added" if document["item"]["type"] != "message":
                answer.started = True  # reasoning or a built-in tool, which may be long and silent
            case "response.function_call_arguments.delta":
                answer.argue(document["item_id"], document["delta"])
            case "response.output_item.done":
                self._done(document["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(document["response"])
            case "error":
                raise classified(document.get("error") or document)
            case _ if kind in FIELDS:
                answer.say(document["delta"], FIELDS[kind])

    def _begin(self, item: Document) -> str:
        key: str = item.get("id") or item["call_id"]
        if key not in self._answer.calls:
            self._answer.call(key, item["call_id"], item["name"])
        return key

    def _done(self, item: Document) -> None:
        answer = self._answer
        answer.paid_tool_uses = (answer.paid_tool_uses or 0) + (item["type"] in PAID_ITEMS)
        match item["type"]:
            case "function_call":
                key = self._begin(item)
                answer.exact &= not item.get("namespace")
                answer.argue(key, "" if answer.calls[key].arguments else item.get("arguments"))
            case "reasoning" if item.get("encrypted_content"):
                answer.exact &= not item.get("summary")
                answer.think(OWNER, item)
            case "message":
                extras = (
                    part.get("annotations") or part.get("logprobs") for part in item.get("content") or ()
                )
                answer.exact &= not (any(extras) or item.get("phase") == "commentary")
            case kind:
                answer.exact &= kind == "reasoning" and not item.get("summary")

    def _end(self, response: Document) -> None:
        answer, usage = self._answer, response.get("usage") or {}
        tokens_in, tokens_out = (usage.get(f"{side}_tokens_details") or {} for side in ("input", "output"))
        answer.usage = counted(
            *(usage.get("input_tokens"), usage.get("output_tokens")),
            *(
                tokens_in.get("cached_tokens"),
                tokens_in.get("cache_write_tokens"),
                tokens_out.get("reasoning_tokens"),
            ),
        )
        if response.get("error") or response.get("status") == "failed":
            raise classified(response.get("error"))
        reason = (response.get("incomplete_details") or {}).get("reason")
        answer.end(FINISHES.get(reason, "length") if reason else "stop")
        answer.complete = True
