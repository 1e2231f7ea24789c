from datetime import datetime
from typing import Annotated, Literal, TypedDict

from console.api.shapes.base import Usd, about
from models_registry.adapters.base import Failure
from routing.ledger.record import Flaw, Purpose, Status
from routing.scoring.decision import Rule
from routing.scoring.snapshot import Mode

Tokens = Annotated[
    dict[str, int] | None,
    about("Tokens. `input` includes `cached` and `cache_write`, and `output` includes `reasoning`."),
]


class Candidate(TypedDict):
    """A model that was considered. A figure is null where it does not apply."""

    model: str
    provider: str
    kept: Annotated[bool, about("It passed every check, gate and bar.")]
    reason: Annotated[str | None, about("Why it was kept or dropped, such as `below_bar` or `unproven`.")]
    explanation: Annotated[str | None, about("The reason in words.")]
    estimated_cost_usd: Annotated[Usd | None, about("The call's projected cost on it.")]
    expected_cost_usd: Annotated[Usd | None, about("That, plus its chance of failing times an escalation.")]
    score: Annotated[float | None, about("Its weighted score.")]
    quality: Annotated[float | None, about("The share of the class's tasks that it passed.")]
    lower_bound: Annotated[float | None, about("On its quality. This is what must reach the bar.")]
    tasks: Annotated[int | None, about("How many tasks it was measured on.")]
    more_tasks: Annotated[int | None, about("About how many more would settle an unproven model.")]
    affinity: Annotated[bool, about("It served this conversation last.")]
    penalty: Annotated[dict[str, float | bool] | None, about("For poor health, reliability and latency.")]


class Attempt(TypedDict):
    """One try on one model."""

    model: str
    provider: str
    status: Status
    purpose: Purpose
    error: Annotated[Failure | None, about("How the provider failed.")]
    flaw: Annotated[Flaw | None, about("What was wrong with its answer.")]
    http_status: int | None
    latency_ms: int | None
    output_limit: Annotated[int | None, about("In tokens, as it was sent.")]
    adapted: Annotated[list[str], about("What was changed or left out so that this model could take it.")]
    usage: Tokens
    usage_estimated: Annotated[bool, about("The usage, or a surcharge on it, is an estimate.")]
    cost_usd: Usd
    usd_per_mtok: Annotated[dict[str, Usd], about("The prices that were in force, by kind of token.")]


class Reference(TypedDict):
    model: str
    source: Annotated[str, about("`client` (the caller named it), `workspace` or `strongest`.")]


class CacheHit(TypedDict):
    source: Annotated[str, about("The ID of the decision that paid for the answer.")]
    similarity: Annotated[float | None, about("Set if the prompts were only alike.")]
    usage: Tokens


class Call(TypedDict):
    id: Annotated[str | None, about("As in `X-Pointsman-Decision`. IDs sort by time. A check has none.")]
    at: datetime
    requested: Annotated[str, about("The model that the caller asked for, or `auto`.")]
    key: Annotated[str, about("The name of the API key.")]
    agent: str | None
    env: str | None
    input_tokens: Annotated[int, about("As estimated before the call.")]
    output_tokens: Annotated[int, about("As estimated before the call.")]
    protocol: Annotated[str, about("The API that it came by: `chat`, `responses` or `messages`.")]
    relies_on: Annotated[list[str], about("What a model had to honour, beyond its capabilities.")]
    classified: Annotated[bool, about("The classifier gave its task class.")]
    escalate_from: Annotated[str | None, about("The ID of the decision whose answer it retries.")]


class Choice(TypedDict):
    mode: Annotated[Mode, about("The router's mode for this call.")]
    task_class: str | None
    chosen: Annotated[str | None, about("The key of the chosen model. Null if none could be chosen.")]
    provider: Annotated[str | None, about("The chosen model's provider.")]
    rule: Annotated[Rule, about("Who or what picked the model.")]
    reason: Annotated[str, about("Why, as a code.")]
    sentence: Annotated[str, about("Why, in plain words.")]
    saving_usd: Annotated[Usd | None, about("Against the reference; from real usage once executed.")]


class Decision(Choice):
    """What was chosen, and why."""

    policies: Annotated[tuple[str, ...], about("The names of those that applied.")]
    max_cost_usd: Annotated[Usd | None, about("The cap on the call's cost.")]
    bar: Annotated[float | None, about("The quality that a model had to prove.")]
    weights: Annotated[dict[str, float] | None, about("Of the weighted score.")]
    reference: Annotated[Reference | None, about("The model that the saving is measured against.")]
    strongest: Annotated[str | None, about("The cheapest candidate of the top quality tier.")]
    saving_vs_strongest_usd: Usd | None
    backups: Annotated[list[str], about("The models to fail over to, in order.")]
    escalate_to: Annotated[str | None, about("Where a bad answer would send the call.")]
    cacheable: Annotated[bool, about("The response cache applied to it.")]
    adjusted_choice: Annotated[str | None, about("What observed penalties would have chosen.")]
    gates: Annotated[dict[str, int], about("How many models each check and gate removed.")]
    candidates: list[Candidate]
    shadow: Annotated[Decision | None, about("In shadow mode, the decision that `on` would have made.")]


class Checked(Call, Decision):
    """A decision that was not acted on."""

    events: Annotated[list[str], about("What happened around the choice, in sentences.")]


class Brief(Call, Choice):
    """A recorded call, without its candidates and attempts."""

    status: Status
    advice: Annotated[
        Literal["given", "keep_own_model"] | None, about("What `choose` said. Null for the gateway's calls.")
    ]
    served_by: Annotated[str | None, about("The key of the model that answered.")]
    routed: Annotated[bool, about("The router chose its model.")]
    changed: Annotated[bool, about("Another model than the named one served it.")]
    escalated: Annotated[bool, about("A bad answer sent it to a stronger model.")]
    escalation_usd: Annotated[Usd, about("What that cost.")]
    passed: Annotated[bool | None, about("The caller's verdict.")]
    usage_estimated: Annotated[bool, about("Some usage, or a surcharge on it, is an estimate.")]
    cost_usd: Annotated[Usd, about("Everything that the call cost.")]
    reference_cost_usd: Annotated[Usd | None, about("Its usage at the reference model's prices.")]
    shadow_saving_usd: Annotated[Usd | None, about("In shadow mode, what `on` would have saved.")]


class Executed(Checked, Brief):
    """A recorded call, in full."""

    attempts: list[Attempt]
    errands: Annotated[list[Attempt], about("Calls to the classifier and the embedding model.")]
    cache_hit: CacheHit | None
    usage: Tokens


class Judged(TypedDict):
    id: str
    passed: bool | None
    result: Annotated[
        Literal["recorded", "waiting", "already_booked"],
        about("`waiting`: for the decision to reach the ledger. `already_booked`: an earlier usage stands."),
    ]


class Target(TypedDict):
    provider: str
    model_id: str


class Advised(Call, Choice):
    """The answer to `choose`, with `brief`."""

    status: Annotated[Status, about("`advised`, or `refused` if the gateway would not have made the call.")]
    keep_own_model: Annotated[bool, about("The router is not on, or made no choice. Ignore `chosen`.")]
    model_id: Annotated[str | None, about("What to send to `provider`. Null with `keep_own_model`.")]
    fallbacks: Annotated[list[Target], about("What to try if that fails, in order.")]


class AdvisedInFull(Advised, Checked):
    """The answer to `choose`."""
