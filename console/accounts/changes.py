"""Every write goes through here: it is validated, logged with its actor, and announced to the gateways."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from console.accounts.models import ApiKey, Change, User
from console.fleet.models import DetachedGateway
from models_registry.models import Alias, Model, Provider, Revision
from routing.models import Budget, Capture, RoutingSettings
from routing.policies.models import Policy

State = dict[str, Any]
Logged = (
    Provider | Model | Alias | RoutingSettings | Policy | Budget | Capture | User | ApiKey | DetachedGateway
)

BLANK: tuple[object, ...] = (None, "", [])
STALE = "Someone else changed this after you opened it, so nothing was saved. Reload to see their change."


@contextmanager
def writing() -> Iterator[None]:
    with transaction.atomic():
        Revision.bump()
        yield


def record(actor: str, action: str, subject: str, before: State, after: State) -> None:
    if change := entry(actor, action, subject, before, after):
        change.save()


def entry(actor: str, action: str, subject: str, before: State, after: State) -> Change | None:
    changed = [
        name
        for name in after | before
        if before.get(name) != after.get(name)
        and not (before.get(name) in BLANK and after.get(name) in BLANK)
    ]
    if not changed:
        return None
    return Change(
        actor=actor,
        action=action,
        subject=subject,
        before={name: before[name] for name in changed if name in before},
        after={name: after[name] for name in changed if name in after},
    )


def save(actor: str, row: Logged, expected_version: str | None = None) -> None:
    """`expected_version` is the version that a form was filled in against."""
    with writing():
        before = stored_state(row)
        if expected_version is not None and expected_version != version(before):
            raise ValidationError(STALE)
        row.full_clean()
        row.save()
        if isinstance(row, Alias):
            refuse_if_policies_need_it()
        record(actor, "changed" if before else "added", subject(row), before, row.state())


def add_models(actor: str, rows: list[Model]) -> None:
    """Many at once, which the caller has validated."""
    with writing():
        Model.objects.bulk_create(rows, 500)
        entries = [entry(actor, "added", subject(row), {}, row.state()) for row in rows]
        Change.objects.bulk_create(filter(None, entries), 500)


def delete(actor: str, row: Logged) -> None:
    with writing():
        record(actor, "removed", subject(row), row.state(), {})
        row.delete()
        if orphaned := RoutingSettings.load().unknown_names():
            raise ValidationError(
                f"The routing settings still use it, in {', '.join(orphaned)}. Change them first."
            )
        refuse_if_policies_need_it()


def refuse_if_policies_need_it() -> None:
    if policies := [policy.name for policy in Policy.objects.all() if policy.unknown_names()]:
        raise ValidationError(f"These policies still name it: {', '.join(policies)}. Change them first.")


def stored_state(row: Logged) -> State:
    if row.pk is None:
        return {}
    stored = (
        RoutingSettings.load()
        if isinstance(row, RoutingSettings)
        else type(row).objects.filter(pk=row.pk).first()
    )
    return stored.state() if stored else {}


def version(state: State) -> str:
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def subject(row: Logged) -> str:
    return f"{row._meta.verbose_name} {row}"
