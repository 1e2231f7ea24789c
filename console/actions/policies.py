import time
from typing import Any

from django.db.models import Max
from msgspec.structs import replace

from console.accounts import changes
from console.accounts.models import ApiKey
from console.actions import moves, problems
from routing import snapshot
from routing.policies.models import Policy
from routing.policies.rule import Rule
from routing.policies.rulebook import rulebook
from routing.scoring import decide
from routing.scoring.request import Request
from routing.scoring.snapshot import AUTO, Snapshot


def draft(policy: Policy, rule: dict[str, Any]) -> Policy:
    """The policy with that rule, not yet saved. A new one goes last."""
    with problems.at():
        policy.document = Rule.model_validate(rule).model_dump(mode="json", exclude_defaults=True)
    if policy.pk is None:
        policy.position = (Policy.objects.aggregate(last=Max("position"))["last"] or 0) + 1
    return policy


def save(actor: str, policy: Policy, version: str | None = None) -> None:
    with moves.accounted_for(actor):
        changes.save(actor, policy, version)


def switch(actor: str, policy: Policy, on: bool) -> None:
    with moves.accounted_for(actor):
        policy.refresh_from_db()
        policy.enabled = on
        changes.save(actor, policy)


def move(actor: str, policy: Policy, steps: int) -> None:
    with moves.accounted_for(actor):
        names = [each.name for each in Policy.objects.all()]
        place = names.index(policy.name)
        names.insert(max(place + steps, 0), names.pop(place))
        put_in_order(actor, names)


def put_in_order(actor: str, names: list[str]) -> None:
    """Those that are not named keep their places."""
    rows, named = Policy.objects.in_bulk(field_name="name"), iter(names)
    before = [row.name for row in sorted(rows.values(), key=lambda row: (row.position, row.pk))]
    after = [next(named) if name in names else name for name in before]
    for position, name in enumerate(after, 1):
        rows[name].position = position
    Policy.objects.bulk_update(rows.values(), ["position"])
    changes.record(actor, "reordered", "policies", {"order": before}, {"order": after})


def warnings(policies: list[Policy]) -> dict[str, str]:
    """By name, for each of these policies that would refuse or miss its calls. They may be drafts."""
    drafts = {policy.pk: policy for policy in policies}
    rows = [*({row.pk: row for row in Policy.objects.all()} | drafts).values()]
    known = snapshot.build()
    known = replace(known, policies=rulebook(rows, known.names))
    found = {policy.name: warning(known, policy.rule) for policy in policies if policy.enabled}
    return {name: text for name, text in found.items() if text}


def warning(known: Snapshot, rule: Rule) -> str:
    """Decides the smallest call that the rule would meet."""
    when = rule.when
    if when.key and not ApiKey.objects.filter(name=when.key, revoked_at=None).exists():
        return f"No key is named “{when.key}”, so it applies to no call."
    request = Request(
        model=when.model or AUTO,
        needs=frozenset(when.capabilities),
        input_tokens=when.min_input_tokens or 0,
        key=when.key or "",
        task_class=when.task_class,
        agent=when.agent,
        env=when.env,
    )
    decision = decide(known, request, time.time())
    if decision.reason == "no_candidates" and known.models:
        return f"It leaves no candidate. {decision.sentence}"
    return ""
