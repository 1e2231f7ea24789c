"""Celery's worker and scheduler, in a process of their own, so that a run never holds up a call."""

import fcntl
import os
import select
import sys
import threading
from typing import IO

from django.conf import settings

from console import children

THREADS = 6  # one is taken by the run for as long as it lasts, and others by checks of providers that hang


def presence() -> IO[str]:
    """Workers share a lock on this file for as long as they live."""
    return (settings.HOME / "worker.lock").open("w")


def is_running() -> bool:
    with presence() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def main() -> None:
    children.begin()
    from celery.beat import Scheduler, Service

    from console.celery import app, backtesting, leaving, working

    lock = presence()
    fcntl.flock(lock, fcntl.LOCK_SH)
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=THREADS,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    parts = [
        threading.Thread(target=part.start, daemon=True)
        for part in (worker, Service(app, scheduler_cls=Scheduler))
    ]
    for part in parts:
        part.start()
    while all(part.is_alive() for part in parts) and not select.select([sys.stdin], [], [], 1)[0]:
        pass
    leaving.set()
    with working, backtesting:
        os._exit(0)  # nothing else is worth waiting for: the sweep makes up for any message that is lost


if __name__ == "__main__":
    main()
