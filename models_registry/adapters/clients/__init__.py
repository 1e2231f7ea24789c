"""The protocols that callers speak: how a request is read, and how an answer is given back."""

from collections.abc import Callable
from typing import Protocol

from models_registry.adapters.answer import Answer, Delta
from models_registry.adapters.base import ChatBody, Document, Origin, Prompt, ProtocolName
from models_registry.adapters.clients import chat, messages, messages_request, responses, responses_request


class Writer(Protocol):
    def whole(self) -> Document: ...

    def opening(self) -> bytes: ...

    def delta(self, delta: Delta) -> bytes: ...

    def ending(self) -> bytes: ...


WRITERS: dict[ProtocolName, Callable[[Answer, Prompt], Writer]] = {
    "chat": chat.Writer,
    "messages": messages.Writer,
    "responses": responses.Writer,
}
AS_CHAT: dict[ProtocolName, Callable[[Origin], ChatBody]] = {
    "messages": messages_request.as_chat,
    "responses": responses_request.as_chat,
}
