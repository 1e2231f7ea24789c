"""What is sent and what comes back."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict


class Question(TypedDict, total=False):
    """The facts of the call that the agent is about to make. `None` is the same as leaving one out."""

    task_class: str | None
    model: str | None  # the agent's own
    context_tokens: int | None
    output_tokens: int | None
    needs: Collection[str] | None
    providers: Collection[str] | None  # those that the agent can call
    agent: str | None
    env: str | None
    conversation_id: str | None
    strategy: Literal["balanced", "cost", "latency", "intelligence"] | None
    quality: Literal["economy", "standard", "premium"] | None
    pin: bool | None
    max_cost_usd: float | None
    max_latency_ms: int | None
    escalate_from: str | None


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` includes `cached` and `cache_write`, and `output` includes `reasoning`."""

    input: int
    output: int
    cached: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None
    cache_write_1h: int | None = None  # the part of `cache_write` that Anthropic keeps for an hour


class Target(NamedTuple):
    provider: str
    model_id: str


@dataclass(frozen=True)
class Decision:
    """Call `model_id` at `provider`."""

    id: str
    provider: str
    model_id: str
    fallbacks: tuple[Target, ...]
    reason: str
    sentence: str

    @property
    def chosen(self) -> str:
        """The REST API's name for `model_id`."""
        return self.model_id


@dataclass(frozen=True)
class Answer:
    """What the router said, in any mode. With no `decision`, the agent keeps its own model."""

    id: str
    mode: str
    refused: bool  # the gateway would not have made this call
    reason: str
    sentence: str
    decision: Decision | None


def read_answer(document: dict[str, Any]) -> Answer:
    """Raises if it is not Pointsman's."""
    decision_id, mode, status, reason, sentence = texts(
        document, "id", "mode", "status", "reason", "sentence"
    )
    decision = None
    if mode == "on" and document["keep_own_model"] is False:
        first, *rest = (Target(*texts(each, *Target._fields)) for each in (document, *document["fallbacks"]))
        decision = Decision(decision_id, first.provider, first.model_id, tuple(rest), reason, sentence)
    return Answer(decision_id, mode, status == "refused", reason, sentence, decision)


def texts(document: dict[str, Any], *names: str) -> list[str]:
    if missing := [name for name in names if not (isinstance(document.get(name), str) and document[name])]:
        raise ValueError(f"the answer has no {', '.join(missing)}")
    return [document[name] for name in names]
