"""Celery's worker and scheduler, in a process of their own, so that a run never holds up a call."""

import os
import select
import sys
import threading
from contextlib import nullcontext
from typing import Any

lazy from celery.beat import Scheduler, Service

from console import children, locks
lazy from console.celery import app, backtesting, leaving, working

THREADS = 6  # one is taken by the run for as long as it lasts, and others by checks of providers that hang


def is_running() -> bool:
    """Workers share a lock for as long as they live."""
    return locks.is_held(locks.WORKING)


def main(roles: list[str]) -> None:
    children.begin()
    services: list[Any] = [Service(app, scheduler_cls=Scheduler)] if "scheduler" in roles else []
    if "worker" in roles:
        alone: dict[str, Any] = dict.fromkeys(("without_heartbeat", "without_mingle", "without_gossip"), True)
        services.append(app.WorkController(pool_cls="threads", concurrency=THREADS, **alone))
    parts = [threading.Thread(target=service.start, daemon=True) for service in services]
    with locks.held(locks.WORKING, shared=True, wait=True) if "worker" in roles else nullcontext():
        for part in parts:
            part.start()
        while all(part.is_alive() for part in parts) and not select.select([sys.stdin], [], [], 1)[0]:
            pass
        leaving.set()
        with working, backtesting:
            os._exit(0)  # nothing else is worth waiting for: the sweep makes up for any message that is lost


if __name__ == "__main__":
    main(sys.argv[1:])
