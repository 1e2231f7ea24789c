"""Estimates, reports and league tables in the terminal."""

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from benchmark.models import Run
from benchmark.results import league, review
from benchmark.runs import progress
from benchmark.runs.estimate import Estimate
from console.api import benchmark as documents
from console.api.documents import Document, encode
from console.pages.filters import count, money, percent
from models_registry.money import dollars
from models_registry.words import counted


def print_json(document: Document) -> None:
    click.echo(encode(document))


def show_estimate(estimate: Estimate, as_json: bool) -> None:
    if as_json:
        print_json(documents.estimate(estimate))
        return
    click.echo(estimate.sentence)
    for provider, models in estimate.providers.items():
        click.echo(f"Tasks go to {provider}: {', '.join(models)}")
    for note in estimate.notes:
        click.echo(f"Note: {note}")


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
