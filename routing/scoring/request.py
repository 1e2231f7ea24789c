"""The content-free facts of one call. With a snapshot and the time, they settle its decision."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from models_registry.money import Pico
from models_registry.traits import MARKED
from routing.scoring.snapshot import AUTO, Model, Strategy, Tier

DEFAULT_OUTPUT_TOKENS = 500
PROMPT_CACHE_SECONDS = 300
LEAST_CACHED_TOKENS = 1024  # no provider caches less


class Turn(Struct, frozen=True):
    """The last time that a model answered in a conversation, or was sent a prefix."""

    model: str
    at: float
    input_tokens: int
    requested: str = AUTO
    shadow_model: str | None = None  # where it would have gone with the router on


class Signal(Struct, frozen=True, omit_defaults=True):
    """What has been observed of a model lately."""

    health: Literal["up", "degraded", "down", "unknown"] = "unknown"
    samples: int = 0
    failure_rate: float = 0.0
    slowness: float = 0.0  # from 0, as quick as expected, to 1
    cooling: bool = False

    @property
    def out_of_service(self) -> bool:
        return self.cooling or self.health == "down"


class Request(Struct, frozen=True, omit_defaults=True):
    model: str = AUTO
    needs: frozenset[str] = frozenset()
    input_tokens: int = 0
    output_tokens: int = DEFAULT_OUTPUT_TOKENS
    output_limited: bool = False  # whether `output_tokens` is the caller's limit rather than a guess
    least_tokens: int | None = None  # the room that the call surely needs, where the counts are estimates
    choices: int = 1  # how many answers, each of `output_tokens`

    key: str = ""
    task_class: str | None = None
    agent: str | None = None
    env: str | None = None
    conversation_id: str | None = None
    bucket: int = 0  # from 0 to 99, and the same for every call of a conversation
    strategy: Strategy | None = None
    quality: Tier | None = None
    pin: bool = False
    max_cost: Pico | None = None
    max_latency_ms: int | None = None
    escalate_from: str | None = None  # the decision whose answer the caller rejected
    cache: bool = True
    relies_on: frozenset[str] = frozenset()
    protocol: str = "chat"
    state_at: str | None = None  # the model that stored the response which it follows

    classified: str | None = None  # what the classifier made of a call that had no class
    turns: tuple[Turn, ...] = ()  # the latest comes last
    tool_loop_model: str | None = None
    signals: dict[str, Signal] = {}
    providers: frozenset[str] | None = None  # those that an agent can call itself
    repeats: int = 0  # if `turns` were found by the prompt's prefix: how often in a row that has come back
    marked_tokens: int | None = None  # the prefix that the caller asks to have cached; None if unknown
    advice: bool = False  # an agent will make the call itself
    unsized: bool = False  # and has not said how long its input is

    def warm_prefixes(self, now: float) -> dict[str, int]:
        """How many of this call's input tokens each model should still have in its prompt cache."""
        return {
            turn.model: min(turn.input_tokens, self.input_tokens)
            for turn in self.turns
            if now - turn.at <= PROMPT_CACHE_SECONDS
        }

    def unbroken_prefix(self, now: float) -> int:
        """The prefix that would be warm had one model answered every turn that asked for this name."""
        warm = self.warm_prefixes(now)
        return max(
            [warm.get(turn.model, 0) for turn in self.turns if turn.requested == self.model], default=0
        )

    def marked_afresh(self, seen: int) -> int:
        """A marked prefix that is mostly new is taken on trust to come back. After that, only what has."""
        marked = self.marked_tokens or 0
        return marked - seen if marked > 2 * seen else 0

    def is_cached_by(self, model: Model) -> bool:
        return self.marked_tokens != 0 or MARKED not in model.traits

    def cached_without_router(self, model: Model, now: float) -> int:
        if not (self.turns or self.marked_tokens) or not self.is_cached_by(model):
            return 0
        seen = self.unbroken_prefix(now)
        return seen + self.marked_afresh(seen)

    def had_the_router_been_on(self) -> Request:
        """In shadow, earlier turns and tool calls went to other models than they would have."""
        turns = tuple(replace(turn, model=turn.shadow_model or turn.model) for turn in self.turns)
        return replace(self, turns=turns, tool_loop_model=None)
