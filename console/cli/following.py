"""Estimates, runs and league tables in the terminal."""

import signal
import threading
import time
from collections.abc import Callable

import click
import msgspec
from django.db import connection
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from benchmark.models import Run
from benchmark.results import league, review
from benchmark.runs import lifecycle, progress
from benchmark.runs.estimate import Estimate
from console import worker_process
from console.api import benchmark as documents
from console.api.documents import Document
from console.pages.filters import count, money, percent
from models_registry.money import dollars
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


def print_json(document: Document) -> None:
    click.echo(msgspec.json.Encoder(decimal_format="number").encode(document))


def show_estimate(estimate: Estimate, as_json: bool) -> None:
    if as_json:
        print_json(documents.estimate(estimate))
        return
    click.echo(estimate.sentence)
    for provider, models in estimate.providers.items():
        click.echo(f"Tasks go to {provider}: {', '.join(models)}")
    for note in estimate.notes:
        click.echo(f"Note: {note}")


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
    if as_json:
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
            attempts = run.attempts.count()
            text = f"Run {run.pk} is {run.status}: {counted(attempts, 'attempt')}, {spending(run)}"
            bar.update(task, description=text, completed=progress.share_done(run, attempts))
            if not (quiet or console.is_terminal) and time.monotonic() - said_at > PLAIN_PROGRESS_SECONDS:
                said_at = time.monotonic()
                click.echo(text, err=True)


def spending(run: Run) -> str:
    return f"{dollars(run.spent)} of {dollars(run.order.cap)}"


def show_report(run: Run) -> None:
    status, calls = run.get_status_display().lower(), counted(run.calls, "call")
    click.echo(f"Run {run.pk}: {status}. It spent {spending(run)} on {calls}.")
    rows = [
        [
            line.task_class,
            line.model,
            count(line.graded),
            percent(line.share),
            count(line.uncounted),
            money(line.spent),
        ]
        for line in progress.lines(run)
    ]
    show_table(["Class", "Model"], ["Graded", "Passed", "Not counted", "Answers cost"], rows)
    for outcome in run.report:
        click.echo(f"{outcome['task_class']}: {outcome['sentence']}")
        for each in outcome["open"]:
            click.echo(f"  Still open: {each['sentence']}")
    for note in run.notes:
        click.echo(f"Note: {note}")
    if waiting := [each.task_class for each in review.reviews_of(run) if each.state == "pending"]:
        click.echo(
            f"Judged scores in {', '.join(waiting)} route once you confirm a sample on the run's page."
        )


def show_league(tables: list[league.Table], as_json: bool) -> None:
    if as_json:
        print_json({"classes": [documents.table(table) for table in tables]})
        return
    for table in tables:
        click.echo(f"{table.task_class}, bar {percent(table.bar)}")
        if table.decision:
            click.echo(table.decision.sentence)
        rows = [
            [
                f"{row.stored.family}{' *' if row.picked else ''}",
                row.stored.source,
                row.verdict,
                f"{percent(row.stored.quality)} ({percent(row.lower_bound)} to {percent(row.upper_bound)})",
                count(row.stored.tasks),
                money(row.cost_per_success),
            ]
            for row in table.rows
        ]
        show_table(["Model (* picked)", "Source", "Verdict"], ["Quality", "Tasks", "Per success"], rows)
    if not tables:
        click.echo("There are no scores yet. Start with `pointsman benchmark run --cap 1`.")


def show_table(words: list[str], figures: list[str], rows: list[list[str]]) -> None:
    columns = [
        *(Column(name, overflow="fold") for name in words),
        *(Column(name, justify="right") for name in figures),
    ]
    table = Table(*columns, box=None, padding=(0, 1))
    for row in rows:
        table.add_row(*map(Text, row))  # as text, because a name may look like markup
    if rows:
        console = Console()
        console.width = console.width if console.is_terminal else 200
        console.print(table)
