"""The ledger's writer runs in a process of its own, so that it never holds up a call."""

import gc
import logging
import select
import sys

from django.conf import settings
from django.db import OperationalError, connection

from console import children
lazy from routing.ledger.sharing import SharingWriter
lazy from routing.ledger.writer import Writer

log = logging.getLogger(__name__)

DRAIN_SECONDS = 0.4
RETRY_SECONDS = 1


def main() -> None:
    children.begin()
    writer = new_writer()
    gc.freeze()  # or each batch has the collector walk all of Django
    wait, last_round = 0.0, False
    while not last_round:
        last_round = bool(select.select([sys.stdin], [], [], wait)[0])
        try:
            writer.drain()
            wait = DRAIN_SECONDS
        except Exception as error:
            unexpected = not isinstance(error, OperationalError | OSError)
            log.error("Records could not be stored, and stay in the spool: %s", error, exc_info=unexpected)
            connection.close()
            wait = RETRY_SECONDS


def new_writer() -> Writer:
    if not settings.REDIS_URL:
        return Writer(settings.SPOOL_DIR)
    return SharingWriter(settings.SPOOL_DIR, settings.REDIS_URL)


if __name__ == "__main__":
    main()
