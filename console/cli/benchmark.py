"""The commands that start and follow runs, and print league tables."""

from decimal import Decimal, InvalidOperation
from typing import Any, TextIO

import click

from console.cli.base import prepared
lazy from benchmark.replay import checks
lazy from benchmark.replay.ordering import estimate_for
lazy from benchmark.results.league import League
lazy from benchmark.runs.estimate import Estimate, estimate
lazy from benchmark.runs.ordering import order_for
lazy from console.actions import runs
lazy from console.cli import following, printing

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def usd(text: str) -> Decimal:
    try:
        return Decimal(text.removeprefix("$"))
    except InvalidOperation:
        raise ValueError(f"“{text}” is not a number of dollars, such as 2.50.") from None


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


cap_option = click.option(
    "--cap", "cap_usd", required=True, type=usd, metavar="USD", help="The most that it may spend."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the estimate and start nothing.")


@click.group()
def benchmark() -> None:
    """Measure models, under a hard cap."""


@benchmark.command("run")
@cap_option
@click.option("--plan", type=click.Choice(["prove", "full"]), default="prove", show_default=True)
@click.option(
    "--tasks", "task_set", type=click.Choice(["own", "standard"]), help="Your own, if you have any."
)
@click.option(
    "--baseline", metavar="MODEL", help="The model to beat. By default, each class's most requested."
)
@click.option("--models", type=names, default="", metavar="A,B", help="By default, every enabled model.")
@click.option(
    "--classes", type=names, default="", metavar="X,Y", help="By default, every class of the tasks."
)
@click.option("--judge", metavar="MODEL", help="It grades rubrics. By default, the strongest of the models.")
@click.option("--limit", type=click.IntRange(1), help="Use only so many tasks of each class.")
@dry_run_option
@json_option
def run(dry_run: bool, as_json: bool, **options: Any) -> None:
    """Start a run and wait for its end. Ctrl-C cancels it, and keeps what was measured."""
    with prepared() as actor:
        carry_out(actor, estimate(order_for(**options)), dry_run, as_json)


@benchmark.command("replay")
@click.argument("agent")
@click.option("--models", required=True, type=names, metavar="A,B", help="The candidates.")
@cap_option
@click.option("--margin", type=float, metavar="POINTS", help="How much worse is still safe. By default, 3.")
@click.option("--judge", metavar="MODEL", help="Or `none`. By default, the strongest model involved.")
@click.option(
    "--checks",
    "checks_file",
    type=click.File(encoding="utf-8-sig"),
    help="The agent's checks, as a JSON list. By default, those of its last replay.",
)
@click.option("--recorded", metavar="MODEL", help="By default, a release's backup or the most used.")
@click.option("--limit", type=click.IntRange(1, 10**6), help="Use only so many conversations.")
@dry_run_option
@json_option
def replay(agent: str, checks_file: TextIO | None, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Replay AGENT's captured calls and golden set on other models, and wait for the verdicts."""
    with prepared() as actor:
        its_checks = checks.from_text(checks_file.read()) if checks_file else checks.last_used(agent)
        given = {name: value for name, value in options.items() if value is not None}
        carry_out(actor, estimate_for(agent, checks=its_checks, **given), dry_run, as_json)


def carry_out(actor: str, planned: Estimate, dry_run: bool, as_json: bool) -> None:
    if dry_run or not (as_json or planned.refusal):
        printing.show_estimate(planned, as_json)
    if dry_run and planned.refusal:
        raise click.ClickException(planned.refusal)
    if not dry_run:
        started = runs.start(actor, planned)
        following.follow(started, as_json, on_interrupt=lambda: runs.cancel(actor, started))


@benchmark.command("follow")
@click.argument("number", type=int, required=False)
@json_option
def follow(number: int | None, as_json: bool) -> None:
    """Wait for run NUMBER, by default the latest, and print its report. With no server, it resumes here."""
    with prepared():
        following.follow(following.find(number), as_json)


@benchmark.command("cancel")
@click.argument("number", type=int, required=False)
def cancel(number: int | None) -> None:
    """Cancel run NUMBER, by default the latest. What it measured is kept."""
    with prepared() as actor:
        found = following.find(number)
        runs.cancel(actor, found)
        click.echo(f"Cancelled {found}.")


@benchmark.command("league")
@click.argument("task_class", required=False)
@json_option
def league(task_class: str | None, as_json: bool) -> None:
    """Print the league table of TASK_CLASS, or of every class."""
    with prepared():
        tables = League().tables(task_class)
        if task_class and not tables:
            raise click.ClickException(f"There are no scores in a class “{task_class}”.")
        printing.show_league(tables, as_json)
