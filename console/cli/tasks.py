"""The commands that bring your own tasks in and out."""

import gc
import sys
from typing import BinaryIO, Literal

import click

from console.cli.base import prepared
from console.cli.files import file_argument
lazy from benchmark.tasks import files, store
lazy from benchmark.tasks.files import MAX_BYTES
lazy from console.actions import tasks as tasks_actions
lazy from models_registry.words import counted


@click.group()
def tasks() -> None:
    """Keep the tasks of your own that models are measured on."""


@tasks.command("import")
@file_argument
@click.option("--class", "task_class", default="", help="The task class of the tasks that give none.")
@click.option("--agent", default="", help="The agent whose fences apply to the tasks that name none.")
@click.option("--dry-run", is_flag=True, help="Show what would change, or every problem, and import nothing.")
def import_tasks(file: BinaryIO, task_class: str, agent: str, dry_run: bool) -> None:
    """Import the JSON, JSON Lines, CSV or .xlsx in FILE, all or none. A task replaces its namesake."""
    with prepared() as actor:
        gc.set_threshold(100_000)  # all that is read is kept, so looking for garbage often is a waste
        preview = tasks_actions.preview(file.read(MAX_BYTES + 1), task_class, agent)
        if dry_run:
            for problem in preview.reading.problems:
                click.echo(str(problem))
        if preview.reading.problems or not dry_run:
            tasks_actions.import_tasks(actor, preview)
    click.echo(f"{'Would import' if dry_run else 'Imported'} {preview.summary}.")
    for name, sufficiency in preview.classes.items():
        click.echo(f"{name}: {sufficiency}")
    for note in preview.reading.notes:
        click.echo(f"Note: {note}", err=True)


@tasks.command("export")
@click.option(
    "--format", "format_", type=click.Choice(["json", "jsonl", "csv"]), default="json", show_default=True
)
@click.option("--class", "task_class", type=str.lower, help="Only this task class.")
@click.option("--standard", is_flag=True, help="Export the standard suite instead of your tasks.")
def export_tasks(format_: Literal["json", "jsonl", "csv"], task_class: str | None, standard: bool) -> None:
    """Print the tasks as a file that can be imported again."""
    with prepared():
        rows = store.listed("standard" if standard else "own", task_class)
        if task_class and not rows.exists():
            raise click.ClickException(f"There are no tasks in a class “{task_class}”.")
        sys.stdout.buffer.writelines(
            piece.encode() for piece in files.write(store.documents_of(rows), format_)
        )


@tasks.command("remove")
@click.argument("task_class", type=str.lower)
@click.argument("task_id", required=False)
def remove_tasks(task_class: str, task_id: str | None) -> None:
    """Remove one task, or all of TASK_CLASS, with the answers that they got. Scores on them go stale."""
    with prepared() as actor:
        click.echo(f"Removed {counted(tasks_actions.remove_tasks(actor, task_class, task_id), 'task')}.")
