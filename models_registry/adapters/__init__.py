"""The kinds of provider that Pointsman can call."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from models_registry.adapters.base import Adapter, Endpoint, HttpRequest
from models_registry.adapters.services import bedrock
from models_registry.adapters.services.anthropic import Anthropic
from models_registry.adapters.services.openai import OpenAILike, ollama_facts, openrouter_facts
from models_registry.adapters.wires.chat import ChatWire
from models_registry.traits import DOUBTS, MARKED, TRUNCATES

NOT_CHAT = frozenset({"messages", "responses"})
LOOSE = frozenset({"prefill"})  # chat completions do not go on with an answer, they begin another


class Kind(NamedTuple):
    label: str
    adapter: Adapter
    base_url: str = ""  # the default
    price_lists: tuple[str, ...] = ()  # their names in the catalogue
    lacks: frozenset[str] = NOT_CHAT  # of `RELIANCES`: what it cannot be told
    doubts: frozenset[str] = LOOSE  # and what it can be told, but may not honour
    traits: frozenset[str] = frozenset()  # of all its models
    sign: Callable[[Endpoint, HttpRequest], Awaitable[HttpRequest]] | None = None
    says_cost: bool = False  # its usage has what it billed


OPENAI_CHAT = ChatWire("max_completion_tokens", is_strict=True)
KINDS = {
    "openai": Kind(
        "OpenAI",
        OpenAILike(OPENAI_CHAT, has_responses=True),
        "https://api.openai.com/v1",
        ("openai",),
        frozenset({"messages"}),
        LOOSE | {"long_tool_names"},
    ),
    "openai_compatible": Kind("OpenAI-compatible", OpenAILike()),
    "anthropic": Kind(
        "Anthropic",
        Anthropic(),
        "https://api.anthropic.com/v1",
        ("anthropic",),
        frozenset({"chat", "responses"}),
        frozenset({"any_json", "blank_stop", "strict"}),
        frozenset({MARKED}),
    ),
    "azure": Kind(
        "Azure OpenAI",
        OpenAILike(OPENAI_CHAT, has_responses=True, key_header="api-key"),
        price_lists=("azure",),
        lacks=frozenset({"messages"}),
        doubts=LOOSE | {"long_tool_names"},
    ),
    "bedrock": Kind(
        "Amazon Bedrock",
        bedrock.Bedrock(),
        "https://bedrock-runtime.{region}.amazonaws.com",
        ("bedrock", "bedrock_converse"),
        NOT_CHAT | {"chat", "image_urls"},
        frozenset({"any_json", "blank_stop", "long_tool_names", "strict"}),
        sign=bedrock.signed,
    ),
    "gemini": Kind(
        "Google Gemini",
        OpenAILike(ChatWire("max_tokens", wants_signatures=True)),
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("gemini",),
        traits=frozenset({"takes_audio"}),
    ),
    "openrouter": Kind(
        "OpenRouter",
        OpenAILike(facts_in=openrouter_facts),
        "https://openrouter.ai/api/v1",
        ("openrouter",),
        says_cost=True,
    ),
    "ollama": Kind(
        "Ollama",
        OpenAILike(ChatWire("max_tokens"), facts_in=ollama_facts),
        "http://127.0.0.1:11434/v1",
        ("ollama",),
        doubts=LOOSE | {"forced_tool", "image_urls", "files"},
        traits=frozenset({TRUNCATES}),
    ),
}


def shortcomings(
    kind: str, traits: frozenset[str], has_vision: bool
) -> tuple[frozenset[str], frozenset[str]]:
    """What a model cannot be told, and what it may not honour."""
    lacks = KINDS[kind].lacks
    if "responses_only" in traits and isinstance(KINDS[kind].adapter, OpenAILike):
        lacks = lacks - {"responses"} | {"chat", "stop"}
    doubts = KINDS[kind].doubts
    if not has_vision:
        doubts |= {"files"}
    if "takes_audio" not in traits:
        doubts |= {"audio"}
    return lacks, doubts.union(*(DOUBTS.get(trait, ()) for trait in traits))
