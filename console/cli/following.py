"""Waits for a run in the terminal."""

import signal
import threading
import time
from collections.abc import Callable

import click
from django.db import connection
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from benchmark.models import Run
from benchmark.runs import lifecycle, progress
from console import worker_process
from console.api import benchmark as documents
from console.cli import replay_report
from console.cli.printing import print_json, show_report, spending
from models_registry.words import counted

LOOK_SECONDS = 0.2
PLAIN_PROGRESS_SECONDS = 10


class StandIn:
    """Does a run's work in this process, for as long as no server's worker is there to do it."""

    def __init__(self, run_id: int) -> None:
        self._run_id, self._leaving, self._busy = run_id, threading.Event(), threading.Lock()

    def step_in(self) -> None:
        if not worker_process.is_running() and self._busy.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()

    def leave(self) -> None:
        self._leaving.set()
        self._busy.acquire()

    def _work(self) -> None:
        try:
            lifecycle.execute(self._run_id, self._leaving)
        finally:
            connection.close()
            self._busy.release()


def find(number: int | None) -> Run:
    run = (Run.objects.all() if number is None else Run.objects.filter(pk=number)).first()
    if run is None:
        raise click.ClickException("There is no such run.")
    return run


def follow(run: Run, as_json: bool, on_interrupt: Callable[[], None] | None = None) -> None:
    """Without `on_interrupt`, Ctrl-C only stops the watching."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    interrupted, stand_in = False, StandIn(run.pk)
    try:
        wait_for(run, stand_in, quiet=as_json)
    except KeyboardInterrupt:
        if on_interrupt is None:
            stand_in.leave()
            raise
        interrupted = True
        click.echo("Cancelling. Calls in flight get a few seconds to finish.", err=True)
        on_interrupt()
        wait_for(run, stand_in, quiet=True)
    if run.is_replay:
        replay_report.show(run, as_json)
    elif as_json:
        print_json(documents.run(run))
    else:
        show_report(run)
    if interrupted:
        raise click.Abort
    if run.status == Run.Status.FAILED:
        raise click.ClickException(f"Run {run.pk} failed. {run.notes[-1]}")


def wait_for(run: Run, stand_in: StandIn, quiet: bool) -> None:
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    said_at = time.monotonic()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        while run.is_open:
            stand_in.step_in()
            time.sleep(LOOK_SECONDS)
            run.refresh_from_db()
            attempts = progress.attempts_made(run)
            text = f"Run {run.pk} is {run.status}: {counted(attempts, 'attempt')}, {spending(run)}"
            bar.update(task, description=text, completed=progress.share_done(run, attempts))
            if not (quiet or console.is_terminal) and time.monotonic() - said_at > PLAIN_PROGRESS_SECONDS:
                said_at = time.monotonic()
                click.echo(text, err=True)
