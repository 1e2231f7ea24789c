"""What a gateway is told to capture, and a captured call in the clear, which exists only in memory."""

from msgspec import Struct

from models_registry.adapters.base import ChatBody, Document
from models_registry.money import Pico
from models_registry.prices import Usage


class Sampling(Struct, frozen=True):
    percent: float
    salt: str  # a secret, so that a digest does not confirm a guess at a conversation's opening


class Content(Struct, frozen=True):
    """All the text of a call, in the chat-completions form whichever API its caller used."""

    request: ChatBody  # with its history, tools and tool results; without `model` and `stream`
    answer: Document  # the assistant's message, with its `content` and `tool_calls`
    finish_reason: str | None = None

    def __repr__(self) -> str:
        return "<Content>"


class Captured(Struct, frozen=True):
    decision: str  # the ID of its record in the ledger
    agent: str
    at: float
    conversation: str  # a digest, the same for all its calls
    task_class: str | None
    model: str  # the ID of the one that served it
    usage: Usage
    cost: Pico  # of the attempt that gave the answer
    content: Content
    latency_ms: int | None = None
    key: str = ""  # the name of the caller's key; with `env` and `agent` it settles which policies apply
    env: str | None = None
    requested: str = ""  # the name that the caller sent
