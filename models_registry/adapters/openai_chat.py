"""OpenAI's chat-completions protocol."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from models_registry.adapters import openai_answers, openai_errors
from models_registry.adapters.base import (
    ChatBody,
    Endpoint,
    HttpRequest,
    Listed,
    ProviderError,
    StreamReader,
    Transcript,
)
from models_registry.prices import Count, Usage

MOST_DIMENSIONS = 8192


class ListEntry(Struct):
    """Servers differ in all but the ID, and a field in another form must not cost the whole list."""

    id: str
    shutdown_date: Any = None
    context_length: Any = None  # OpenRouter
    max_model_len: Any = None  # vLLM
    meta: Any = None  # llama.cpp

    def listed(self) -> Listed:
        windows = (
            self.context_length,
            self.max_model_len,
            isinstance(self.meta, dict) and self.meta.get("n_ctx"),
        )
        try:
            retires_on = date.fromisoformat(self.shutdown_date[:10])
        except (TypeError, ValueError, KeyError):
            retires_on = None
        context = next((window for window in windows if type(window) is int), None)
        return Listed(self.id.removeprefix("models/"), context, retires_on)


class ModelList(Struct):
    data: list[ListEntry]


class Embedding(Struct):
    embedding: Annotated[list[float], Meta(min_length=1, max_length=MOST_DIMENSIONS)]


class EmbeddingUsage(Struct):
    prompt_tokens: Count | None = None


class Embeddings(Struct):
    data: Annotated[list[Embedding], Meta(min_length=1)]
    usage: EmbeddingUsage | None = None


@dataclass(frozen=True)
class OpenAIChat:
    # OpenAI's reasoning models reject `max_tokens`, while some other servers know no other name for it.
    renames_max_tokens: bool = False

    async def list_models(
        self, endpoint: Endpoint, fetch: Callable[[HttpRequest], Awaitable[bytes]]
    ) -> list[Listed]:
        body = await fetch(request_to(endpoint, "/models"))
        try:
            listing = msgspec.json.Decoder(ModelList | list[ListEntry], strict=False).decode(body)
        except (ValueError, RecursionError):
            raise ProviderError("bad_reply") from None
        return [entry.listed() for entry in (listing if isinstance(listing, list) else listing.data)]

    def credential_probe(self, endpoint: Endpoint) -> HttpRequest:
        # Some servers list their models for any key, and check it only on a call. This one has no messages.
        return request_to(endpoint, "/chat/completions", b"{}")

    def chat_request(self, endpoint: Endpoint, model_key: str, chat: ChatBody) -> HttpRequest:
        body = {**chat, "model": model_key}
        if body.get("stream"):
            body["stream_options"] = {**(body.get("stream_options") or {}), "include_usage": True}
        if self.renames_max_tokens and (limit := body.pop("max_tokens", None)):
            body["max_completion_tokens"] = body.get("max_completion_tokens") or limit
        return request_to(endpoint, "/chat/completions", msgspec.json.encode(body))

    def read_reply(self, body: bytes, transcript: Transcript) -> None:
        if not openai_answers.read(body, transcript).choices:
            raise ProviderError("bad_reply")
        transcript.ending = body

    def read_stream(self, chat: ChatBody, transcript: Transcript) -> StreamReader:
        asked_for_usage = (chat.get("stream_options") or {}).get("include_usage")
        return openai_answers.ChunkReader(transcript, chat.get("n") or 1, forward_usage=bool(asked_for_usage))

    def embedding_request(self, endpoint: Endpoint, model_key: str, text: str) -> HttpRequest:
        return request_to(endpoint, "/embeddings", msgspec.json.encode({"model": model_key, "input": text}))

    def read_embedding(self, body: bytes, transcript: Transcript) -> list[float]:
        try:
            reply = msgspec.json.decode(body, type=Embeddings)
        except (ValueError, RecursionError):
            raise ProviderError("bad_reply") from None
        if reply.usage and reply.usage.prompt_tokens:
            transcript.usage = Usage(reply.usage.prompt_tokens)
        return reply.data[0].embedding

    def read_error(self, status: int, body: bytes) -> ProviderError:
        return openai_errors.from_response(status, body)


def request_to(endpoint: Endpoint, path: str, body: bytes | None = None) -> HttpRequest:
    headers = {"Content-Type": "application/json"}
    if endpoint.api_key:
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    return HttpRequest(endpoint.base_url + path, headers, body)
