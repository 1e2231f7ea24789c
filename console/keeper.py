"""Stores a gateway's captured calls from a thread of its own. Until then they are only in memory."""

import logging
import threading
from queue import SimpleQueue

from cachetools import TTLCache
from django.db import connection

from console.accounts.models import PLAYGROUND
from routing.capture import store
from routing.capture.tap import Overheard

log = logging.getLogger(__name__)

MOST_WAITING_BYTES = 32 * 2**20
LEAST_CALL_BYTES = 8192  # what its record and its parsed request take, however short it is
CLOSING_SECONDS = 5
FULL_SECONDS = 10


class Keeper:
    def __init__(self) -> None:
        self._waiting: SimpleQueue[Overheard | None] = SimpleQueue()
        self._offered = self._done = 0  # in bytes; each has one thread that writes it
        # A full capture costs no queries. Making room bumps the revision, unless it is by expiry.
        self._full: TTLCache[tuple[str, int], bool] = TTLCache(1000, FULL_SECONDS)
        self._thread = threading.Thread(target=self._work, name="capture", daemon=True)
        self._thread.start()

    def offer(self, call: Overheard) -> None:
        """It never waits. If the database falls far behind, the sample is thinner."""
        if self._offered - self._done < MOST_WAITING_BYTES:
            self._offered += call.size + LEAST_CALL_BYTES
            self._waiting.put(call)

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(CLOSING_SECONDS)

    def _work(self) -> None:
        while call := self._waiting.get():
            agent, revision = call.record.request.agent or "", call.record.revision
            try:
                if not (self._full.get((agent, revision)) or keep(call)):
                    self._full[agent, revision] = store.is_full(agent)
            except Exception as error:  # its message could quote the call
                log.warning("Call %s could not be captured (%s).", call.record.id, type(error).__name__)
                connection.close()
            self._done += call.size + LEAST_CALL_BYTES
        connection.close()


def keep(call: Overheard) -> bool:
    """What a person tries in the Playground is not the agent's work."""
    request, revision = call.record.request, call.record.revision
    wanted = request.key != PLAYGROUND and store.taking(request.agent or "", call.conversation, revision)
    return bool(wanted and store.keep(call.captured(), revision))
