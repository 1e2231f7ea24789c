"""A model's traits, from its entry in LiteLLM's file and what is known of its maker's API."""

import re
from typing import Any

from models_registry.traits import EFFORTS, TRAITS

OPENAI = ("openai", "azure")
MARKED = ("anthropic", "bedrock", "bedrock_converse")
WHEN_FALSE = {
    "no_sampling": "sampling_params",
    "no_forced_tool": "forced_tool_use",
    "no_prefill": "assistant_prefill",
}
UNUSUAL_EFFORTS = ("none", "minimal", "xhigh", "max")
# From this version on, chat completions take no tools while the model reasons. The file has no field for it.
FIRST_WITHOUT_TOOLS = 5.4


def traits_of(name: str, entry: dict[str, Any], price_list: str) -> tuple[str, ...]:
    def has(feature: str) -> Any:
        return entry.get(f"supports_{feature}")

    traits = {trait for trait, feature in WHEN_FALSE.items() if has(feature) is False}
    traits |= {f"no_effort_{effort}" for effort in EFFORTS if effort not in efforts(entry, price_list)}
    endpoints = entry.get("supported_endpoints") or ["/v1/chat/completions"]
    if entry.get("mode") == "responses" or "/v1/chat/completions" not in endpoints:
        traits.add("responses_only")
    if price_list in OPENAI and has("reasoning"):
        traits |= {"no_sampling", "no_stop"}
        version = re.search(r"gpt-(\d+(?:\.\d+)?)", name)
        if float(version[1]) >= FIRST_WITHOUT_TOOLS if version else not re.search(r"\bo\d", name):
            traits.add("responses_for_tools")
    if price_list.startswith("bedrock") and not has("tool_choice"):
        traits.add("no_forced_tool")
    if price_list in MARKED and has("prompt_caching"):
        traits.add("cache_markers")
    if price_list == "anthropic":
        traits |= set() if has("mid_conversation_system") else {"no_late_system"}
        traits |= set() if has("adaptive_thinking") else {"no_adaptive_thinking"}
        traits |= {"no_thinking_budget"} if has("adaptive_thinking") and not has("legacy_thinking") else set()
    if has("audio_input"):
        traits.add("takes_audio")
    if price_list == "mistral":
        traits.add("short_tool_ids")
    return tuple(trait for trait in TRAITS if trait in traits)


def efforts(entry: dict[str, Any], price_list: str) -> list[str]:
    if "reasoning_effort_levels" in entry:
        return list(entry["reasoning_effort_levels"])
    if not entry.get("supports_output_config" if price_list in MARKED else "supports_reasoning"):
        return []
    return [
        each
        for each in EFFORTS
        if entry.get(f"supports_{each}_reasoning_effort", each not in UNUSUAL_EFFORTS)
    ]
