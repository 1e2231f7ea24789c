"""Deletes captured calls, from the database's files as well as from its tables."""

import logging
import time

from django.db import connection, transaction
from django.db.models import Count, Max, QuerySet

from routing.models import Capture, CapturedCall

log = logging.getLogger(__name__)

CHECKPOINT_TRIES = 25
CHECKPOINT_MS = 200


def erase(calls: QuerySet[CapturedCall]) -> int:
    _, deleted = calls.only("pk").delete()
    if deleted:
        transaction.on_commit(scrub, robust=True)
    return deleted.get(CapturedCall._meta.label, 0)


def trim(capture: Capture) -> int:
    """What is past its retention goes, and then whole conversations, the oldest first, to fit its count."""
    capture.erased.filter(at__lt=capture.oldest_kept()).delete()
    erased = erase(capture.calls.filter(at__lt=capture.oldest_kept()))
    if (excess := capture.calls.count() - capture.max_calls) <= 0:
        return erased
    conversations = capture.calls.values_list("conversation").annotate(calls=Count("pk"), last=Max("at"))
    oldest = []
    for conversation, calls, _ in conversations.order_by("last"):
        oldest.append(conversation)
        if (excess := excess - calls) <= 0:
            break
    return erased + erase(capture.calls.filter(conversation__in=oldest))


def expire() -> None:
    with transaction.atomic():
        for capture in Capture.objects.select_for_update():
            trim(capture)


def scrub() -> None:
    """SQLite has zeroed the freed pages (`secure_delete`), but its write-ahead log still has the old ones."""
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute(f"VACUUM {CapturedCall._meta.db_table}")
            return
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Writers wait while a checkpoint waits for readers, so it waits in short turns.
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return
                time.sleep(CHECKPOINT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
    log.warning("A long query keeps deleted calls, encrypted, in the database's log until that is reused.")
