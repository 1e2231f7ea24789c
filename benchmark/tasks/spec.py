"""A task as its author states it: what to ask, and how to grade the answer."""

import hashlib
import json
from typing import Annotated, Any, Self

import msgspec
from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from benchmark.grading.checks import Check, JsonObject, ToolCall, parts
from benchmark.grading.values import as_indented_text, as_text
from models_registry.adapters.base import ChatBody
from models_registry.prices import MAX_TOKENS
from routing.execution.chat import Chat
from routing.validation import Strict, TaskClassName

LIMITS = ("max_completion_tokens", "max_tokens")
# Only what shapes the answer is sent. Other fields can pick a model, a price or a length past fence and cap.
SENT = {
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"),
    *("response_format", "temperature", "top_p", "top_k", "min_p", "seed", "stop", "logit_bias"),
    *("presence_penalty", "frequency_penalty", "reasoning_effort", "verbosity", "chat_template_kwargs"),
}

Line = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$"), BeforeValidator(as_text)]
Prose = Annotated[str, BeforeValidator(as_text)]
Material = Annotated[str, StringConstraints(strip_whitespace=False), BeforeValidator(as_indented_text)]


class TaskSpec(Strict):
    id: Line = ""
    task_class: TaskClassName
    instruction: Prose = ""
    material: Material = ""
    request: JsonObject | None = None
    size: Line = ""
    max_output_tokens: int | None = Field(None, ge=1, le=MAX_TOKENS)
    agent: Line = ""
    check: Check

    @field_validator("max_output_tokens", mode="before")
    @classmethod
    def unambiguous(cls, value: Any, info: ValidationInfo) -> Any:
        """Only this field needs it, and on all of them it slows a large import by a quarter."""
        return super().unambiguous(value, info)

    @field_validator("request")
    @classmethod
    def is_a_chat(cls, request: dict[str, Any] | None) -> dict[str, Any] | None:
        if request is None:
            return None
        try:
            Chat.read(request | {"model": "any"}, 0)
        except msgspec.ValidationError as error:
            said = str(error).replace("`$.", "`").replace("Object missing required field", "It has no")
            raise ValueError(f"This is not a chat request. {said}") from None
        # The task has its own class and agent, which old hints could only contradict.
        return {name: value for name, value in request.items() if name != "routing"}

    @model_validator(mode="after")
    def can_be_asked(self) -> Self:
        if self.request is None and not self.instruction:
            raise ValueError("Give an instruction, or a whole request")
        if self.request is not None and (self.instruction or self.material):
            raise ValueError("A request is the whole prompt, so leave out the instruction and material")
        if any(isinstance(part, ToolCall) for part in parts(self.check)) and not self.body().get("tools"):
            raise ValueError("A tool_call check needs a request that offers tools")
        if not self.id:
            self.id = self.default_id()
        return self

    def body(self) -> ChatBody:
        """The request without a model or an output limit."""
        if self.request is not None:
            return {name: value for name, value in self.request.items() if name in SENT}
        content = f"{self.material}\n\n{self.instruction}" if self.material else self.instruction
        return {"messages": [{"role": "user", "content": content}]}

    def unsent(self) -> set[str]:
        return set(self.request or ()) - SENT - {"model", "stream", "stream_options", *LIMITS}

    def default_id(self) -> str:
        """From the prompt alone, so that correcting an expected answer replaces its task."""
        return hashlib.sha256(json.dumps(self.body(), sort_keys=True).encode()).hexdigest()[:12]

    def output_limit(self) -> int | None:
        given: list[Any] = [self.max_output_tokens, *map((self.request or {}).get, LIMITS)]
        return next(filter(None, given), None)

    def fingerprint(self) -> str:
        """The same for tasks that ask and grade alike. Stored results are keyed on it: never change it."""
        work = [self.body(), self.output_limit(), check_document(self.check)]
        return hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()[:32]

    def document(self) -> dict[str, Any]:
        """As a tasks file holds it."""
        document = self.model_dump(mode="json", exclude_defaults=True, exclude={"check"})
        return document | {"check": check_document(self.check)}


def check_document(check: Check) -> dict[str, Any]:
    document = {"kind": check.kind} | check.model_dump(mode="json", exclude_defaults=True)
    if check.kind == "all":
        document["expected"] = [check_document(part) for part in parts(check)]
    return document
