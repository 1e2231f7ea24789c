"""What the console answers when a gateway checks in."""

import time
from datetime import timedelta
from functools import cache

import msgspec
from django.conf import settings
from django.utils import timezone
from msgspec.structs import replace

from console.actions.routing import snapshot_at
from console.detached.messages import Answer, Bulletin, CheckIn, Orders
from console.detached.signing import Signer
from console.feed import read_controls
from console.fleet.models import DetachedGateway, Receipt
from console.gateway.controls import Controls
from models_registry.models import Revision
from routing import signals
from routing.execution.cooldowns import Signals
from routing.ledger import queries
from routing.scoring.snapshot import Snapshot

NOTED_EVERY = timedelta(seconds=5)


@cache
def signer() -> Signer:
    return Signer(settings.KEYS["signing"])


def answer(gateway: DetachedGateway, asking: CheckIn) -> Answer:
    note(gateway, asking)
    sign, revision = signer().sign, Revision.current()
    due = asking.wants_orders or asking.report.revision != revision
    if gateway.revoked_at:  # it learns nothing more, and with no keys it serves nobody
        nothing = Orders(gateway.digest, Controls(revision, Snapshot(), {}, {}), revoked=True)
        return Answer(sign(Bulletin(gateway.digest, asking.nonce, revision)), sign(nothing) if due else None)
    return Answer(sign(bulletin(gateway, asking, revision)), sign(orders(gateway)) if due else None)


def note(gateway: DetachedGateway, asking: CheckIn) -> None:
    now = timezone.now()
    if asking.report != gateway.report or not gateway.seen_at or now - gateway.seen_at > NOTED_EVERY:
        report = msgspec.json.encode(asking.report).decode()
        DetachedGateway.objects.filter(pk=gateway.pk).update(seen_at=now, report_json=report)


def orders(gateway: DetachedGateway) -> Orders:
    controls = read_controls()
    endpoints = {name: replace(each, api_key="", proxy=None) for name, each in controls.endpoints.items()}
    return Orders(gateway.digest, replace(controls, endpoints=endpoints, captures={}))


def bulletin(gateway: DetachedGateway, asking: CheckIn, revision: int) -> Bulletin:
    """The spend is read after the receipts, so that it includes all that they count."""
    stored = {name: each.stored for name, each in Receipt.objects.in_bulk(asking.files).items()}
    spent = sorted((*place, amount) for place, amount in queries.spend_since_yesterday().items())
    known = without_health(snapshot_at(revision))
    return Bulletin(gateway.digest, asking.nonce, revision, known, spent, stored)


def without_health(snapshot: Snapshot) -> Signals:
    """The console's checks tell of its own keys and routes, which are not the gateway's."""
    known = signals.for_decisions(snapshot, time.time())
    by_model = {
        model_id: replace(each, health="unknown")
        for model_id, each in known.by_model.items()
        if each.failure_rate or each.slowness
    }
    return replace(known, by_model=by_model)
