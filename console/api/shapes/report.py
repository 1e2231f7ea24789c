from datetime import date
from typing import Annotated, Literal, TypedDict

from console.api.shapes.base import Usd, about
from console.api.shapes.decisions import Brief, Executed


class Totals(TypedDict):
    decisions: Annotated[int, about("Calls, whatever their end.")]
    routed: Annotated[int, about("Calls whose model the router chose.")]
    changed: Annotated[int, about("Calls served by another model than the named one.")]
    escalated: Annotated[int, about("Calls that a bad answer sent to a stronger model.")]
    cached: Annotated[int, about("Calls answered from the cache.")]
    failed: Annotated[int, about("Calls that failed or were aborted.")]
    refused: Annotated[int, about("Calls that Pointsman refused.")]
    cost_usd: Annotated[Usd, about("All that they cost.")]
    saving_usd: Annotated[
        Usd, about("Estimated, and net of escalations and all other costs. A loss is negative.")
    ]
    billed_usd: Annotated[Usd, about("What a model or provider charged, whichever model answered.")]
    escalation_usd: Annotated[Usd, about("What escalations took off the saving.")]
    quality: Annotated[
        float | None, about("The mean score of the serving model, where a call had one and a bar.")
    ]
    bar: Annotated[float | None, about("The mean bar of the same calls.")]
    shadow_saving_usd: Annotated[Usd, about("What shadow mode would have saved. Not part of `saving_usd`.")]


class NoReference(TypedDict):
    """The calls that are in the totals but not in the waterfall."""

    decisions: int
    cost_usd: Annotated[Usd, about("With `spend_usd`, it makes the totals' `cost_usd`.")]


class Waterfall(TypedDict):
    """Of the calls that have a reference. The first six add up to `spend_usd` exactly."""

    reference_usd: Annotated[Usd, about("What they would have cost on their reference models.")]
    routing_usd: Annotated[Usd, about("The change from using other models. Negative is a saving.")]
    caching_usd: Annotated[Usd, about("The change from the cache, net of embeddings.")]
    escalations_usd: Usd
    failed_attempts_usd: Usd
    classifier_usd: Usd
    spend_usd: Annotated[Usd, about("What they did cost.")]
    no_reference: NoReference


class Shadow(TypedDict):
    """What switching the router on would have done. It is never added to real savings."""

    decisions: Annotated[int, about("Calls made in shadow mode.")]
    changed: Annotated[int, about("Those for which `on` would have chosen another model.")]
    saving_usd: Usd


class Report(TypedDict):
    since: date
    until: date
    time_zone: Annotated[str, about("The workspace's. Days begin and end in it.")]
    label: Annotated[Literal["estimated"], about("Savings are estimates.")]
    totals: Totals
    waterfall: Waterfall
    shadow: Shadow
    breakdowns: Annotated[
        dict[str, list[Totals]],
        about(
            "By dimension, the busiest first. A row also has its value, under the dimension's name. "
            "Past 100 rows the rest are added up as `(other)`, except in the one that `group_by` names."
        ),
    ]
    decisions: Annotated[list[Executed] | list[Brief], about("The newest first.")]
