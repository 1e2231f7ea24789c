"""Calls the gateway from inside its own process, for a key that is vouched for."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

import msgspec
from msgspec import Struct

from console.gateway.app import ON_DECIDED, VOUCHED_KEY, Gateway
from console.gateway.controls import Key
from models_registry.adapters import openai_answers
from models_registry.adapters.base import ChatBody, ProviderError
from models_registry.adapters.sse import EventSplitter


class News(Struct, omit_defaults=True):
    """A piece of a reply. The pieces add up, field by field, to the whole."""

    decision: str = ""
    reasoning: str = ""
    text: str = ""
    finish_reason: str = ""
    error: str = ""
    code: str = ""

    def __add__(self, more: News) -> News:
        return News(*(getattr(self, name) + getattr(more, name) for name in self.__struct_fields__))


async def ask(gateway: Gateway, key: Key, body: ChatBody, tell: Callable[[News], Awaitable[None]]) -> None:
    """Cancelling it is like a caller's leaving: the provider's call is aborted, and recorded so."""
    unsent = [{"type": "http.request", "body": msgspec.json.encode(body)}]
    over = asyncio.Event()
    events: EventSplitter | None = None

    async def receive() -> dict[str, Any]:
        if unsent:
            return unsent.pop()
        await over.wait()
        return {"type": "http.disconnect"}

    async def send(message: MutableMapping[str, Any]) -> None:
        nonlocal events
        if message["type"] == "http.response.start":
            is_stream = dict(message["headers"])[b"content-type"].startswith(b"text/event-stream")
            events = EventSplitter() if is_stream else None
            return
        for document in events.feed(message["body"]) if events else [message["body"]]:
            if document != b"[DONE]":
                await tell(news_in(document))
        if not message.get("more_body"):
            over.set()

    scope = {
        "method": "POST",
        "path": "/v1/chat/completions",
        "headers": [],
        VOUCHED_KEY: key,
        ON_DECIDED: lambda decision: tell(News(decision)),
    }
    await gateway(scope, receive, send)


async def ask_whole(gateway: Gateway, key: Key, body: ChatBody) -> News:
    pieces: list[News] = []

    async def keep(piece: News) -> None:
        pieces.append(piece)

    await ask(gateway, key, body, keep)
    return sum(pieces, News())


def news_in(document: bytes) -> News:
    try:
        choices = openai_answers.choices_in(document)
    except ProviderError as error:  # the gateway's own errors have a provider's shape
        return News(error=str(error.detail["message"]), code=str(error.detail["code"]))
    if not choices:
        return News()
    message = choices[0].delta or choices[0].message or openai_answers.Message()
    return News(
        reasoning=plain(message.reasoning_content or message.reasoning),
        text=plain(message.content or message.refusal),
        finish_reason=choices[0].finish_reason or "",
    )


def plain(content: Any) -> str:
    """Some providers give a list of parts."""
    if isinstance(content, list):
        return "".join(plain(part.get("text")) for part in content if isinstance(part, dict))
    return str(content or "")
