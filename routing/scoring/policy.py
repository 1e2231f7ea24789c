"""Combines the policies that match a request into one."""

from bisect import bisect_right
from functools import lru_cache
from typing import get_args

from msgspec import Struct

from models_registry.money import Pico
from routing.scoring.request import Request
from routing.scoring.snapshot import Conditions, Mode, Policy

NO_POLICY = Policy()


class Facts(Struct, frozen=True):
    """What conditions can ask about, apart from the class. Most calls share them with an earlier one."""

    key: str
    agent: str | None
    env: str | None
    model: str
    needs: frozenset[str]
    input_tokens: int


def combine(policies: tuple[Policy, ...], request: Request) -> Policy:
    """Denials add up and the lowest cap and mode hold; of everything else, the last word counts."""
    if not policies:
        return NO_POLICY
    bounds = token_bounds(policies)
    tokens = bounds[bisect_right(bounds, request.input_tokens) - 1]
    facts = Facts(request.key, request.agent, request.env, request.model, request.needs, tokens)
    return combined(policies, facts, request.task_class, request.classified)


@lru_cache(maxsize=8)
def token_bounds(policies: tuple[Policy, ...]) -> list[int]:
    """Between two of these, the length of a call makes no difference."""
    bounds = {0, *(policy.when.min_input_tokens for policy in policies)}
    return sorted(
        bounds | {most + 1 for policy in policies if (most := policy.when.max_input_tokens) is not None}
    )


@lru_cache(maxsize=4096)
def combined(
    policies: tuple[Policy, ...], facts: Facts, task_class: str | None, classified: str | None
) -> Policy:
    matching = [policy for policy in policies if matches(policy.when, facts)]
    # The class is settled first, so that a rule about it holds wherever the default stands in the order.
    defaults = (policy.task_class for policy in reversed(matching) if policy.task_class)
    task_class = task_class or next(defaults, classified)
    so_far = NO_POLICY
    for policy in (each for each in matching if each.when.task_class in (None, task_class)):
        so_far = Policy(
            allow_providers=(
                so_far.allow_providers if policy.allow_providers is None else policy.allow_providers
            ),
            deny_providers=so_far.deny_providers | policy.deny_providers,
            force_model=policy.force_model or so_far.force_model,
            max_cost=lower_limit(so_far.max_cost, policy.max_cost),
            preferred_tier=policy.preferred_tier or so_far.preferred_tier,
            task_class=policy.task_class or so_far.task_class,
            block=policy.block or so_far.block,
            max_mode=lower_mode(so_far.max_mode, policy.max_mode),
            on_percent=min(so_far.on_percent, policy.on_percent),
            cache=so_far.cache if policy.cache is None else policy.cache,
            names=so_far.names + policy.names,
        )
    return so_far


def matches(when: Conditions, facts: Facts) -> bool:
    """In all but the task class."""
    return (
        when.key in (None, facts.key)
        and when.agent in (None, facts.agent)
        and when.env in (None, facts.env)
        and (not when.models or facts.model in when.models)
        and when.capabilities <= facts.needs
        and when.min_input_tokens <= facts.input_tokens
        and (when.max_input_tokens is None or facts.input_tokens <= when.max_input_tokens)
    )


def mode_for(workspace: Mode, policy: Policy, request: Request) -> Mode:
    mode = lower_mode(workspace, policy.max_mode)
    return "shadow" if mode == "on" and request.bucket >= policy.on_percent else mode


def lower_limit(one: Pico | None, other: Pico | None) -> Pico | None:
    return other if one is None else one if other is None else min(one, other)


def lower_mode(one: Mode, other: Mode) -> Mode:
    return one if other == "on" else min(one, other, key=get_args(Mode).index)
