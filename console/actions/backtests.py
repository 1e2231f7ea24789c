import hashlib
import time

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction

from console.accounts import changes
from console.accounts.models import Change
from console.actions import policies
from console.actions.drafts import Draft, PolicyEdit, PolicySwitch, SettingsEdit
from console.actions.routing import current_snapshot
from console.backtests.models import Backtest
from routing import snapshot
from routing.backtest.comparison import Terms
from routing.ledger.queries import DEFAULT_DAYS
from routing.policies.models import Policy
from routing.scoring.snapshot import Snapshot
lazy from console.celery import queue_backtests

KEPT = 50


def start(actor: str, draft: Draft, days: int = DEFAULT_DAYS, typed: str = "") -> Backtest:
    """The draft is really made and then rolled back, so it is refused for whatever saving it would be."""
    with changes.writing():
        saved, logged = snapshot.build(), Change.objects.values_list("pk", flat=True).first() or 0
        draft.apply(actor)
        backtest = Backtest(
            started_by=actor,
            days=days,
            title=draft.title(),
            draft=msgspec.to_builtins(draft),
            typed=typed,
            differences=[*each.differences() for each in Change.objects.filter(pk__gt=logged)],
            warning=warning(draft),
            basis=digest(saved),
            terms=msgspec.json.encode(Terms(saved, snapshot.build(), time.time())),
        )
        transaction.set_rollback(True)
    backtest.save()
    Backtest.objects.filter(pk__in=list(Backtest.objects.values_list("pk", flat=True)[KEPT:])).delete()
    queue_backtests()
    return backtest


def warning(draft: Draft) -> str:
    """What the draft's own form would say before saving it."""
    match draft:
        case PolicyEdit():
            policy = Policy.objects.get(name=draft.name)
        case PolicySwitch():
            policy = Policy.objects.get(pk=draft.pk)
        case SettingsEdit():
            return draft.warning()
        case _:
            return ""
    return policies.warnings([policy]).get(policy.name, "")


def draft_of(backtest: Backtest) -> Draft:
    return msgspec.convert(backtest.draft, Draft)  # type: ignore[no-any-return]


def repeat(actor: str, backtest: Backtest, days: int) -> Backtest:
    return start(actor, draft_of(backtest), days, backtest.typed)


def save(actor: str, backtest: Backtest) -> None:
    with changes.writing():
        if not Backtest.objects.filter(pk=backtest.pk, saved_by="").update(saved_by=actor):
            raise ValidationError("This draft has already been saved.")
        draft_of(backtest).apply(actor)


def is_outdated(backtest: Backtest) -> bool:
    return backtest.basis != digest(current_snapshot())


def digest(known: Snapshot) -> str:
    return hashlib.sha256(msgspec.json.encode(known, order="deterministic")).hexdigest()
