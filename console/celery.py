"""Background jobs. A message only prompts a worker: the database says what is to be done."""

import logging
import threading
from collections.abc import Callable
from queue import Empty
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import connection
from kombu.exceptions import KombuError
from kombu.transport import filesystem

from benchmark.runs import lifecycle
from benchmark.trends import webhook
from console.actions import releases, remeasuring
from console.backtests import job
from models_registry import health
from routing.capture import erasing
from routing.models import RoutingSettings

log = logging.getLogger(__name__)

SCHEDULE = {"sweep": 3, "check_providers": 3, "trends": 15, "expire_captures": 60}  # in seconds

leaving = threading.Event()
working = threading.Lock()
backtesting = threading.Lock()


class FolderChannel(filesystem.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except ValueError:  # it was taken while it was being written; the sweep sends another
            raise Empty from None


class FolderTransport(filesystem.Transport):
    Channel = FolderChannel


def broker() -> dict[str, Any]:
    if settings.REDIS_URL:
        return {"broker_url": settings.REDIS_URL}
    folder = settings.HOME / "jobs"
    folder.mkdir(exist_ok=True)
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(folder))
    return {
        "broker_url": "filesystem://localhost//",
        "broker_transport": f"{__name__}:FolderTransport",
        "broker_transport_options": folders | {"polling_interval": 0.25},
    }


app = Celery("pointsman", fixups=[], set_as_current=False)
app.conf.update(
    broker(),
    task_default_queue="pointsman",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    broker_connection_max_retries=None,
    beat_schedule={
        name: {"task": name, "schedule": seconds, "options": {"expires": 2 * seconds}}
        for name, seconds in SCHEDULE.items()
    },
)


def task(alone: threading.Lock | None = None) -> Callable[[Callable[..., None]], Any]:
    """With a lock, a prompt is dropped while an earlier one is being worked on."""

    def register(work: Callable[..., None]) -> Any:
        def run(*arguments: object) -> None:
            lock = alone or threading.Lock()
            if leaving.is_set() or not lock.acquire(blocking=False):
                return
            try:
                work(*arguments)
            finally:
                connection.close()
                lock.release()

        return app.task(name=work.__name__)(run)

    return register


@task(alone=working)
def execute_run(run_id: int) -> None:
    lifecycle.execute(run_id, leaving)


@task(alone=backtesting)
def run_backtests() -> None:
    job.work(leaving)


@task()
def sweep() -> None:
    """Takes up a run or a backtest whose message was lost, whose worker died, or whose turn has come."""
    if run_id := lifecycle.next_due():
        queue(run_id)
    if job.next_due():
        queue_backtests()
    releases.end_lapsed()


@task()
def check_providers() -> None:
    if interval := RoutingSettings.load().options.health_check_seconds:
        health.check_due(interval)


@task()
def expire_captures() -> None:
    erasing.expire()


@task(alone=threading.Lock())
def trends() -> None:
    webhook.deliver_due()
    remeasuring.take_turn()


def queue(run_id: int) -> None:
    try:
        execute_run.delay(run_id)
    except KombuError, OSError:
        log.warning("Run %s could not be queued, and waits for the sweep.", run_id)


def queue_backtests() -> None:
    try:
        run_backtests.delay()
    except KombuError, OSError:
        log.warning("A backtest could not be queued, and waits for the sweep.")
