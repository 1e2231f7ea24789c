"""A policy in plain words."""

from models_registry.money import dollars, to_pico
from routing.policies.rule import Rule, When

CONDITIONS = {
    "key": "the key is {}",
    "agent": "the agent is {}",
    "env": "the env is {}",
    "task_class": "the class is {}",
    "model": "it asks for {}",
    "capabilities": "it needs {}",
    "min_input_tokens": "it has at least {:,} input tokens",
    "max_input_tokens": "it has at most {:,} input tokens",
}
ACTIONS = {
    "allow_providers": "allow only {}",
    "deny_providers": "deny {}",
    "force_model": "force {}",
    "max_cost_usd": "cap it at {}",
    "preferred_tier": "prefer the {} tier",
    "task_class": "default its class to {}",
    "block": "block it with “{}”",
    "max_mode": "hold the router at {}",
    "on_percent": "route {}% of conversations, and shadow the rest",
    "cache": "switch the cache {}",
}


def conditions(when: When) -> str:
    return " and ".join(phrases(CONDITIONS, when.model_dump(exclude_defaults=True))) or "any call"


def actions(rule: Rule) -> str:
    values = rule.model_dump(exclude_defaults=True)
    if rule.max_cost_usd is not None:
        values["max_cost_usd"] = dollars(to_pico(rule.max_cost_usd))
    if rule.cache is not None:
        values["cache"] = "on" if rule.cache else "off"
    return "; ".join(phrases(ACTIONS, values))


def phrases(forms: dict[str, str], values: dict[str, object]) -> list[str]:
    shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in values.items()}
    return [form.format(shown[name]) for name, form in forms.items() if name in shown]
