"""What a run reads from a provider's reply."""

import json
from typing import Any, NamedTuple

from benchmark.grading.answers import Answer, Call
from models_registry.adapters import openai_answers
from models_registry.money import Pico
from models_registry.prices import Usage
from routing.execution.flaws import function_calls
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
    def read(cls, body: bytes, call: Attempt, limit: int) -> Reply:
        choice = (openai_answers.choices_in(body) or [openai_answers.Choice()])[0]
        answer = answer_in(choice.message or openai_answers.Message())
        cut_off_at = limit if choice.finish_reason == "length" else None
        return cls(answer, call.usage or Usage(), call.cost, call.latency_ms or 0, cut_off_at)

    @property
    def reasoned(self) -> bool:
        """Not every provider says so, but then far more tokens are billed than can be seen."""
        unseen = self.usage.output - 2 * text_tokens(str(self.answer))
        return bool(self.usage.reasoning) or unseen > UNSEEN_TOKENS

    @property
    def reasoning_tokens(self) -> int:
        unseen = self.usage.output - text_tokens(str(self.answer)) if self.reasoned else 0
        return min(self.usage.reasoning, self.usage.output) or max(unseen, 0)


def answer_in(message: openai_answers.Message) -> Answer:
    calls = [Call(as_text(name), as_text(arguments)) for name, arguments in function_calls(message)]
    return Answer(as_text(message.content or message.refusal), calls)


def as_text(content: Any) -> str:
    match content:
        case None:
            return ""
        case str():
            return content[:MOST_CHARACTERS]
        case list():
            return as_text("".join(str(part.get("text", "")) for part in content if isinstance(part, dict)))
    return as_text(json.dumps(content))
