"""Turns stored policies into the scoring module's."""

from collections.abc import Iterable

from models_registry.models import Alias
from models_registry.money import to_pico
from routing.policies.models import Policy as Row
from routing.scoring.decision import key_of
from routing.scoring.snapshot import AUTO, Conditions, Policy


def rulebook(rows: Iterable[Row], routable: dict[str, str]) -> tuple[Policy, ...]:
    aliases = set(Alias.objects.values_list("name", flat=True))

    def synonyms(name: str | None) -> frozenset[str]:
        """No other name of a model escapes a policy about it. An alias is only itself."""
        if name is None or name in aliases:
            return frozenset(filter(None, [name]))
        target = AUTO if name == AUTO else routable.get(name)
        return frozenset(
            [
                name,
                *(
                    other
                    for other, leads_to in routable.items()
                    if target == leads_to or name == key_of(leads_to)
                ),
            ]
        )

    def policy(row: Row) -> Policy:
        rule, when = row.rule, row.rule.when
        return Policy(
            Conditions(
                when.key,
                when.agent,
                when.env,
                when.task_class,
                synonyms(when.model),
                frozenset(when.capabilities),
                when.min_input_tokens or 0,
                when.max_input_tokens,
            ),
            allow_providers=frozenset(rule.allow_providers) or None,
            deny_providers=frozenset(rule.deny_providers),
            force_model=rule.force_model and routable.get(rule.force_model, rule.force_model),
            max_cost=None if rule.max_cost_usd is None else to_pico(rule.max_cost_usd),
            preferred_tier=rule.preferred_tier,
            task_class=rule.task_class,
            block=rule.block,
            max_mode=rule.max_mode or "on",
            on_percent=100 if rule.on_percent is None else rule.on_percent,
            cache=rule.cache,
            names=(row.name,),
        )

    return tuple(policy(row) for row in rows if row.enabled)
