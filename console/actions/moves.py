"""A policy can move an agent to another tier too. Without a safe verdict, it must say why."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from msgspec.structs import replace

from benchmark import releases
from console.accounts import changes
from console.accounts.models import ApiKey
from routing import snapshot
from routing.ledger import queries, search
from routing.ledger.record import Record, skim
from routing.models import Capture, Release
from routing.policies.models import Policy
from routing.policies.rulebook import rulebook
from routing.scoring import decide
from routing.scoring.snapshot import Model, Snapshot

RECENT_CALLS = 100
FROM_A_FILE = "None was given in the configuration file."


def recent(agent: str) -> list[Record]:
    return queries.records(search.entries(queries.Period.of(), {"agent": agent})[:RECENT_CALLS], skim)


@contextmanager
def accounted_for(actor: str, from_file: bool = False) -> Iterator[None]:
    """Wraps a write to the policies. A file needs reasons only for agents with a capture or a release."""
    with changes.writing():
        earlier = list(Policy.objects.all())
        yield
        policies = list(Policy.objects.all())
        if not (steering := [(each, agent) for each in policies for agent in steered_by(each)]):
            return
        after = snapshot.build()
        before = replace(after, policies=rulebook(earlier, after.names))
        for policy, agent in steering if before.policies != after.policies else ():
            if move := next(unproven_moves(agent, policy.name, before, after), None):
                excuse = FROM_A_FILE if from_file and not is_watched(agent) else None
                log_or_refuse(actor, agent, policy, *move, policy.rule.reason or excuse)


def steered_by(policy: Policy) -> set[str]:
    """The agents that it singles out, by name or by a key that fixes one, and gives a model or a tier."""
    rule = policy.rule
    if not (policy.enabled and (rule.force_model or rule.preferred_tier)):
        return set()
    if rule.when.agent or not rule.when.key:
        return set(filter(None, [rule.when.agent]))
    keys = ApiKey.objects.filter(name=rule.when.key, revoked_at=None).exclude(agent="")
    return set(keys.values_list("agent", flat=True))


def unproven_moves(
    agent: str, policy: str, before: Snapshot, after: Snapshot
) -> Iterator[tuple[Model, Model]]:
    """Of its recent calls, decided both ways. The policy counts where it has the last word."""
    now = time.time()
    for record in recent(agent):
        request = replace(record.request, turns=(), tool_loop_model=None, signals={})
        was, will = decide(before, request, now, explain=False), decide(after, request, now, explain=False)
        if not (was.chosen and will.chosen and will.rule in ("forced", "weighted")):
            continue
        applied = [each for each in after.policies if each.names[0] in will.policies]
        deciding = [
            each for each in applied if (each.force_model if will.rule == "forced" else each.preferred_tier)
        ]
        old, new = before.models[was.chosen], after.models[will.chosen]
        if (
            deciding
            and deciding[-1].names == (policy,)
            and old.quality_tier != new.quality_tier
            and not releases.is_proven(agent, new.id)
        ):
            yield old, new


def is_watched(agent: str) -> bool:
    return Capture.objects.filter(agent=agent).exists() or Release.current().filter(agent=agent).exists()


def log_or_refuse(actor: str, agent: str, policy: Policy, old: Model, new: Model, reason: str | None) -> None:
    if not reason:
        raise ValidationError(
            f"The policy “{policy}” would move the agent {agent} from {old.key} (tier {old.quality_tier}) to "
            f"{new.key} (tier {new.quality_tier}) without a safe verdict from a replay. "
            "Give the policy a reason."
        )
    after = {"model": new.id, "tier": new.quality_tier, "policy": policy.name, "reason": reason}
    changes.record(actor, "moved", f"the agent {agent}", {"model": old.id, "tier": old.quality_tier}, after)
