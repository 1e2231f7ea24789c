"""The protocols that callers speak: how a request is read, and how an answer is given back."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from models_registry.adapters.answer import Answer, Delta
from models_registry.adapters.base import ChatBody, Document, Origin, Prompt, ProtocolName
from models_registry.adapters.clients import chat, messages, messages_request, responses, responses_request


class Writer(Protocol):
    def whole(self) -> Document: ...

    def opening(self) -> bytes: ...

    def delta(self, delta: Delta) -> bytes: ...

    def ending(self) -> bytes: ...


class Client(NamedTuple):
    writer: Callable[[Answer, Prompt], Writer]
    as_chat: Callable[[Origin], ChatBody] = lambda origin: origin.body


CLIENTS: dict[ProtocolName, Client] = {
    "chat": Client(chat.Writer),
    "messages": Client(messages.Writer, messages_request.as_chat),
    "responses": Client(responses.Writer, responses_request.as_chat),
}
