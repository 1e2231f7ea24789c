"""Writes and reads captured calls."""

from datetime import UTC, datetime

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from models_registry.credentials import seal
from routing.capture.call import Captured, Sampling
from routing.models import Capture, CapturedCall


def samplings() -> dict[str, Sampling]:
    """By agent, for a gateway."""
    return {
        each.agent: Sampling(
            each.sample_percent, salted_hmac("capture", each.agent, algorithm="sha1").hexdigest()
        )
        for each in Capture.objects.filter(enabled=True)
    }


def is_full(agent: str) -> bool:
    return any(each.is_full() for each in Capture.objects.filter(agent=agent))


def taking(agent: str, conversation: str, revision: int | None, lock: bool = False) -> Capture | None:
    """None if it is off or full, or if what the call belongs to has been deleted since `revision`."""
    captures = Capture.objects.select_for_update() if lock else Capture.objects.all()
    capture = captures.filter(agent=agent, enabled=True).first()
    if (
        capture is None
        or (revision is not None and revision < capture.since_revision)
        or capture.is_full()
        or capture.erased.filter(conversation=conversation).exists()
    ):
        return None
    return capture


def keep(call: Captured, revision: int | None = None) -> CapturedCall | None:
    """`revision` is that of the controls which the call was decided on."""
    sealed = seal(msgspec.json.encode(call.content).decode())
    with transaction.atomic():  # under a lock, so that the count holds however many processes write
        if not (capture := taking(call.agent, call.conversation, revision, lock=True)):
            return None
        return capture.calls.create(
            decision=call.decision,
            at=datetime.fromtimestamp(call.at, UTC),
            conversation=call.conversation,
            task_class=call.task_class or "",
            model=call.model,
            requested=call.requested,
            key=call.key,
            env=call.env or "",
            tokens=msgspec.to_builtins(call.usage),
            cost=call.cost,
            latency_ms=call.latency_ms,
            sealed=sealed,
        )


def calls_of(agent: str) -> QuerySet[CapturedCall]:
    """Oldest first, and none past its retention. Use `.defer("sealed")` where `.content` is not read."""
    capture = Capture.objects.filter(agent=agent).first()
    if capture is None:
        return CapturedCall.objects.none()
    return capture.calls.filter(at__gte=capture.oldest_kept()).order_by("at", "pk")
