"""The ledger's writer runs in a process of its own, so that it never holds up a call."""

import gc
import logging
import select
import sys
from collections.abc import Callable

from django.conf import settings
from django.db import connection

from console import children

log = logging.getLogger(__name__)

DRAIN_SECONDS = 0.4
RETRY_SECONDS = 1


def main() -> None:
    children.begin()
    from routing.ledger.writer import Writer  # it needs Django to be set up

    gc.freeze()  # or each batch has the collector walk all of Django
    writer = Writer(settings.SPOOL_DIR)
    share_spend = spend_sharer()
    wait, last_round = 0.0, False
    while not last_round:
        last_round = bool(select.select([sys.stdin], [], [], wait)[0])
        try:
            writer.drain()
            share_spend()
            wait = DRAIN_SECONDS
        except Exception:
            log.exception("Records could not be stored. They stay in the spool.")
            connection.close()
            wait = RETRY_SECONDS


def spend_sharer() -> Callable[[], None]:
    if not settings.REDIS_URL:
        return lambda: None
    from routing.execution.redis_meter import Copier  # slow to import, and mostly not needed
    from routing.ledger import queries

    return Copier(settings.REDIS_URL, queries.stored_among, queries.spend_since_yesterday).copy


if __name__ == "__main__":
    main()
