"""Keeps a gateway's controls in step with the database, from a thread of its own."""

import logging
import threading
import time

from django.db import connection
from msgspec.structs import replace

from console.accounts.models import ApiKey
from console.gateway.controls import Controls
from models_registry.models import Provider, Revision
from routing import signals, snapshot
from routing.capture.store import samplings

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
SIGNALS_SECONDS = 1
RETRY_SECONDS = 1


class Feed:
    def __init__(self) -> None:
        self._take(read_controls())
        self._stopped = threading.Event()
        threading.Thread(target=self._follow, name="controls", daemon=True).start()

    def current(self) -> Controls:
        return self._controls

    def close(self) -> None:
        self._stopped.set()

    def _take(self, controls: Controls) -> None:
        self._measured_at = time.time()
        self._controls = replace(controls, signals=signals.for_decisions(controls.snapshot, time.time()))

    def _follow(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            try:
                if Revision.current() != self._controls.revision:
                    self._take(read_controls())
                elif time.time() - self._measured_at > SIGNALS_SECONDS:
                    self._take(self._controls)
            except Exception:
                log.exception("The controls could not be read, so the last good ones stay in use.")
                connection.close()
                self._stopped.wait(RETRY_SECONDS)


def read_controls() -> Controls:
    """Reads again if a change lands half-way, so that no call is decided on half of one."""
    while True:
        controls = Controls(
            Revision.current(),
            snapshot.build(),
            {provider.name: provider.endpoint() for provider in Provider.objects.all()},
            {key.digest: key.for_gateway() for key in ApiKey.objects.filter(revoked_at=None)},
            captures=samplings(),
        )
        if controls.revision == Revision.current():
            return controls
