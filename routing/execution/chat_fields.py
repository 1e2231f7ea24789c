"""The fields of a chat-completions request that routing reads, and what they rely on."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from models_registry.adapters import schemas
from models_registry.adapters.base import ChatBody
from models_registry.prices import MAX_TOKENS

ONLY_IN_CHAT = frozenset({"audio", "functions", "logit_bias", "logprobs", "web_search_options"})
ATTACHMENTS = ("image_url", "input_audio", "file", "video_url")
LEAST_LIMIT, LONGEST_TOOL_NAME = 16, 64  # that every provider takes

Label = Annotated[str, Meta(min_length=1, max_length=300, pattern=r"\A[^\x00-\x1f\x7f]*\Z")]
TokenCount = Annotated[int, Meta(ge=1, le=MAX_TOKENS)]


class Part(Struct):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: dict[str, Any] | str | None = None
    input_audio: Any = None
    file: Any = None
    video_url: Any = None
    cache_control: Any = None

    @property
    def attached(self) -> Any:
        return self.image_url or self.input_audio or self.file or self.video_url


class Message(Struct):
    role: str
    content: str | list[Part] | None = None
    tool_calls: list[Any] | None = None
    function_call: Any = None
    tool_call_id: str | None = None
    cache_control: Any = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return content if isinstance(content, str) else "".join([part.text or "" for part in content])


class ResponseFormat(Struct):
    type: str
    json_schema: Any = None


class Known(Struct):
    model: Label
    messages: Annotated[list[Message], Meta(min_length=1)]
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    response_format: ResponseFormat | None = None
    max_tokens: TokenCount | None = None
    max_completion_tokens: TokenCount | None = None
    n: Annotated[int, Meta(ge=1, le=128)] | None = None
    tool_choice: Any = None
    stop: Any = None


def reliances(body: ChatBody, known: Known, attachments: list[Part]) -> Iterator[str]:
    """What a call would silently lose, or be refused for, on a model that cannot do it."""
    if known.tool_choice not in (None, "auto", "none"):
        yield "forced_tool"
    if known.stop:
        yield "stop"
        if any(
            str(each).isspace() for each in (known.stop if isinstance(known.stop, list) else [known.stop])
        ):
            yield "blank_stop"
    if (known.max_completion_tokens or known.max_tokens or LEAST_LIMIT) < LEAST_LIMIT:
        yield "short_limit"
    for tool in known.tools or ():
        match tool:
            case {"function": {"name": str(name)} as function}:
                if function.get("strict"):
                    yield "strict"
                if len(name) > LONGEST_TOOL_NAME:
                    yield "long_tool_names"
            case _:
                yield "chat"
    if known.messages[-1].role == "assistant":
        yield "last_word"
    wanted = known.response_format
    if wanted and (wanted.type == "json_object" or schemas.is_open(schemas.wanted_by(body))):
        yield "any_json"
    odd_choice = isinstance(known.tool_choice, dict) and "function" not in known.tool_choice
    if (known.n or 1) > 1 or odd_choice:
        yield "chat"
    for name in ONLY_IN_CHAT.intersection(body):
        if body[name] or (name == "web_search_options" and body[name] is not None):  # it is mostly empty
            yield from ("chat", "audio") if name == "audio" else ("chat",)
    for part in attachments:
        if part.type != "image_url":
            yield "audio" if part.type == "input_audio" else "files"
        match part:
            case Part(image_url={"url": str(url)} | str(url)) if not url.startswith("data:"):
                yield "image_urls"
            case Part(file={"file_id": str()}):
                yield from ("chat", "state")
            case Part(file={"file_data": str(data)}) if data.startswith("data:") and "/pdf;" not in data[:30]:
                yield "chat"
            case Part(type="input_audio" | "video_url"):
                yield "chat"
