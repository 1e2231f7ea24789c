"""What a run reads from a provider's reply."""

import json
from typing import Any, NamedTuple

from benchmark.grading.answers import Answer, Call
from models_registry.adapters import openai_answers
from models_registry.adapters.base import Transcript
from models_registry.money import Pico
from models_registry.prices import Usage
from routing.ledger.record import Attempt
from routing.scoring.tokens import text_tokens

MOST_CHARACTERS = 500_000
UNSEEN_TOKENS = 100


class Reply(NamedTuple):
    answer: Answer
    usage: Usage
    cost: Pico
    latency_ms: int
    cut_off_at: int | None  # the output limit, if it ended the answer

    @classmethod
    def read(cls, body: bytes, call: Attempt, limit: int) -> "Reply":
        choice = (openai_answers.read(body, Transcript()).choices or [openai_answers.Choice()])[0]
        message = choice.message or openai_answers.Message()
        functions = [each.function for each in message.tool_calls or () if each.function]
        calls = [Call(as_text(function.name), as_text(function.arguments)) for function in functions]
        answer = Answer(as_text(message.content or message.refusal), calls)
        cut_off_at = limit if choice.finish_reason == "length" else None
        return cls(answer, call.usage or Usage(), call.cost, call.latency_ms or 0, cut_off_at)

    @property
    def reasoned(self) -> bool:
        """Not every provider says so, but then far more tokens are billed than can be seen."""
        unseen = self.usage.output - 2 * text_tokens(str(self.answer))
        return bool(self.usage.reasoning) or unseen > UNSEEN_TOKENS


def as_text(content: Any) -> str:
    match content:
        case None:
            return ""
        case str():
            return content[:MOST_CHARACTERS]
        case list():
            return as_text("".join(str(part.get("text", "")) for part in content if isinstance(part, dict)))
    return as_text(json.dumps(content))
