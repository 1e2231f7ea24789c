"""The writer of an install that counts its budgets in Redis."""

import logging
import time
from pathlib import Path

from routing.execution.redis_meter import Copier, Drained
from routing.ledger import queries, spools
from routing.ledger.writer import Writer

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10
RETRY_SECONDS = 0.2


class SharingWriter(Writer):
    def __init__(self, directory: Path, redis_url: str) -> None:
        super().__init__(directory)
        self._copier = Copier(
            redis_url,
            queries.needing_no_hold,
            queries.spend_since_yesterday,
            spools.name_of(directory),
            spools.SILENT_SECONDS,
        )
        self.shared, self._quiet_until = False, time.monotonic() + PATIENCE_SECONDS

    def drain(self) -> None:
        self._copier.announce()
        began = time.monotonic()
        super().drain()
        in_use, others = spools.files(self._directory), spools.heard(self._directory)
        self.shared = self._copier.copy(Drained(self.open_calls(), began if in_use else None, list(others)))
        overdue = not self.shared and time.monotonic() > self._quiet_until
        if overdue and others:
            machines = ", ".join(sorted(set(others.values())))
            log.warning("Budgets wait for Redis, or for the spool of one of these machines: %s", machines)
        if self.shared or overdue:
            self._quiet_until = time.monotonic() + PATIENCE_SECONDS

    def drain_until_shared(self) -> None:
        """Not for long: a machine that has gone must not keep calls with no budget waiting."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        self.drain()
        while not self.shared and time.monotonic() < deadline:
            time.sleep(RETRY_SECONDS)
            self.drain()
