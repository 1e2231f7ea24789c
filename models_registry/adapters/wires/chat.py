"""Chat completions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from models_registry.adapters import adapting
from models_registry.adapters.answer import Answer, dumps, loads
from models_registry.adapters.base import Document, Prompt, ProviderError
from models_registry.adapters.openai_answers import usage_from
from models_registry.adapters.openai_errors import classified
from models_registry.adapters.sse import EventSplitter

OUR_OWN = {"anthropic", "bedrock", "openai"}  # in `extra_content`; see `Answer.think`
NOT_OPENAIS = ("top_k", "min_p", "repetition_penalty", "chat_template_kwargs")
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(frozen=True)
class ChatWire:
    limit_name: str | None = None  # the only name for the output limit that the server obeys
    is_strict: bool = False  # OpenAI itself: it has the developer role, and checks IDs and unknown fields
    wants_signatures: bool = False
    name = "chat"

    def request(self, prompt: Prompt) -> tuple[str, Document]:
        translated = prompt.origin is not None
        foreign = translated or prompt.moved
        body = adapting.fitted(prompt, translated) if foreign else dict(prompt.body)
        body["model"] = prompt.key
        if foreign and self.is_strict:
            body = adapting.without(body, NOT_OPENAIS, prompt)
        if any(
            len(each) > 2 or each["role"] == "developer" or type(each.get("content")) is list
            for each in body["messages"]
        ):
            body["messages"] = [self._message(message, prompt, foreign) for message in body["messages"]]
        if body.get("stream"):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        limit_name = "max_completion_tokens" if "no_max_tokens" in prompt.traits else self.limit_name
        if limit_name and (limit := prompt.limit):
            body = {
                name: value
                for name, value in body.items()
                if name not in ("max_tokens", "max_completion_tokens")
            }
            body[limit_name] = limit
        return "/chat/completions", body

    def _message(self, message: Document, prompt: Prompt, foreign: bool) -> Document:
        """Earlier turns may have been another model's, even if this one goes to the model that it named."""
        message, foreign_history = dict(message), foreign and not prompt.own_history
        if foreign and self.is_strict and isinstance(message.get("content"), list):
            message["content"] = [
                adapting.without(part, ["cache_control"], prompt) for part in message["content"]
            ]
        fit = (
            adapting.id_fitter(prompt)
            if foreign_history or self.is_strict or "short_tool_ids" in prompt.traits
            else str
        )
        if foreign and message["role"] == "developer" and not self.is_strict:
            message["role"] = "system"
            prompt.note("developer_role")
        if isinstance(message.get("tool_call_id"), str):
            message["tool_call_id"] = fit(message["tool_call_id"])
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [
                self._signed(call, place, prompt, foreign_history)
                | ({"id": fit(call["id"])} if call.get("id") else {})
                for place, call in enumerate(calls)
            ]
        return message

    def _signed(self, call: Document, place: int, prompt: Prompt, foreign: bool) -> Document:
        extra = call.get("extra_content") or {}
        bare = {name: value for name, value in call.items() if name != "extra_content"}
        if self.wants_signatures and "google" not in extra and not place:
            prompt.note("signatures")
            return bare | {"extra_content": UNSIGNED}
        strange = (foreign or self.is_strict) and not self.wants_signatures
        if extra and (strange or OUR_OWN & extra.keys()):
            prompt.note("signatures")
            return bare
        return call

    def decoder(self, answer: Answer) -> ChatDecoder:
        return ChatDecoder(answer)


class ChatDecoder:
    def __init__(self, answer: Answer) -> None:
        self._answer, self._splitter = answer, EventSplitter()
        self._calls: dict[
            Any, int
        ] = {}  # the latest at each index: some servers give every call the same one

    def whole(self, document: Document) -> None:
        self.event(document)
        if not document["choices"]:
            raise ProviderError("bad_reply")
        self.event({"done": True})

    def events(self, data: bytes) -> Iterator[tuple[Document, bytes]]:
        for event in self._splitter.feed(data):
            yield ({"done": True} if event == b"[DONE]" else loads(event)), b""

    def event(self, document: Document) -> None:
        answer = self._answer
        if document.get("done"):
            if answer.started and not answer.finish:
                answer.end("stop")
            answer.complete = True
            return
        if usage := document.get("usage"):
            answer.usage = usage_from(msgspec.Raw(msgspec.json.encode(usage))) or answer.usage
        if document.get("error"):
            raise classified(document["error"])
        if not answer.started:
            answer.named(document.get("id"), document.get("model"))
        for choice in (document.get("choices") or ())[:1]:
            self._read(choice.get("delta") or choice.get("message") or {})
            if (finish := choice.get("finish_reason")) == "error":
                raise ProviderError("server_error")
            if finish:
                answer.end(finish)

    def _read(self, message: Document) -> None:
        answer, content = self._answer, message.get("content")
        answer.say(message.get("reasoning_content") or message.get("reasoning"), "reasoning_content")
        answer.say(
            "".join(part.get("text", "") for part in content) if isinstance(content, list) else content
        )
        answer.say(message.get("refusal"), "refusal")
        for call in message.get("tool_calls") or ():
            index, function, call_id = call.get("index"), call.get("function") or {}, call.get("id")
            known = answer.calls.get(self._calls.get(index))
            if known is None or (
                function.get("name") and (index is None or call_id not in (None, "", known.id))
            ):
                self._calls[index] = number = len(answer.calls)
                call_id = call_id or f"call_{answer.id[-24:]}_{number}"
                answer.call(number, call_id, function.get("name") or "", call.get("extra_content"))
            arguments = function.get("arguments")
            answer.argue(self._calls[index], dumps(arguments) if isinstance(arguments, dict) else arguments)
