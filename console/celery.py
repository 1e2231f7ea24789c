"""Background jobs. A message only prompts a worker: the database says what is to be done."""

import logging
import threading
from queue import Empty
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import connection
from kombu.exceptions import KombuError
from kombu.transport import filesystem

from benchmark.runs import lifecycle
from console.backtests import job
from models_registry import health
from routing.models import RoutingSettings

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3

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
        name: {"task": name, "schedule": SWEEP_SECONDS, "options": {"expires": 2 * SWEEP_SECONDS}}
        for name in ("sweep", "check_providers")
    },
)


@app.task(name="execute_run")
def execute_run(run_id: int) -> None:
    if leaving.is_set() or not working.acquire(blocking=False):
        return
    try:
        lifecycle.execute(run_id, leaving)
    finally:
        connection.close()
        working.release()


@app.task(name="run_backtests")
def run_backtests() -> None:
    if not backtesting.acquire(blocking=False):
        return
    try:
        job.work(leaving)
    finally:
        connection.close()
        backtesting.release()


@app.task(name="sweep")
def sweep() -> None:
    """Takes up a run or a backtest whose message was lost, whose worker died, or whose turn has come."""
    try:
        if run_id := lifecycle.next_due():
            queue(run_id)
        if job.next_due():
            queue_backtests()
    finally:
        connection.close()


@app.task(name="check_providers")
def check_providers() -> None:
    try:
        if interval := RoutingSettings.load().options.health_check_seconds:
            health.check_due(interval)
    finally:
        connection.close()


def queue(run_id: int) -> None:
    try:
        execute_run.delay(run_id)
    except (KombuError, OSError):
        log.warning("Run %s could not be queued, and waits for the sweep.", run_id)


def queue_backtests() -> None:
    try:
        run_backtests.delay()
    except (KombuError, OSError):
        log.warning("A backtest could not be queued, and waits for the sweep.")
