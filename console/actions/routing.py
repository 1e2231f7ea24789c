import time
from functools import lru_cache
from typing import Any

from django.db import transaction
from msgspec.structs import replace

from console.accounts import changes
from console.actions import problems
from console.gateway.controls import Key
from console.gateway.hints import CheckHints
from console.gateway.parsing import parse
from models_registry.models import Revision
from routing import signals, snapshot
from routing.execution.cooldowns import Cooldowns
from routing.ledger.record import Record
from routing.models import RoutingSettings
from routing.scoring import decide
from routing.scoring.snapshot import Snapshot
lazy from console.actions.remeasuring import stop_if_over_the_cap


def change_settings(actor: str, patch: dict[str, Any], version: str | None = None) -> RoutingSettings:
    with changes.writing(), problems.at():
        settings = RoutingSettings.load()
        settings.document = settings.options.patched(patch).model_dump()
        changes.save(actor, settings, version)
        if "remeasure" in patch:
            transaction.on_commit(stop_if_over_the_cap)
    return settings


def check(chat_request: bytes, hints: dict[str, Any], key: Key) -> Record:
    """The decision that the gateway would make now. Nothing is called or stored. Raises `GatewayError`."""
    _, request = parse(chat_request, hints, key, CheckHints)
    revision, now = Revision.current(), time.time()
    known = snapshot_at(revision)
    request = replace(request, signals=Cooldowns().added_to(signals.for_decisions(known, now), now))
    return Record("", now, revision, request, decide(known, request, now))


@lru_cache(maxsize=1)
def snapshot_at(revision: int) -> Snapshot:
    return snapshot.build()


def current_snapshot() -> Snapshot:
    return snapshot_at(Revision.current())
