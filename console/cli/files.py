"""The commands that bring configuration, models, prices and evidence in and out."""

import json
from pathlib import Path
from typing import BinaryIO

import click
lazy import msgspec

from console.cli.base import prepared
from models_registry.words import counted, some
lazy from console.actions import config as config_actions
lazy from console.actions import evidence as evidence_actions
lazy from console.actions import providers
lazy from console.actions.problems import MAX_FILE_BYTES
lazy from console.api.documents import encode
lazy from models_registry.catalogue.store import DEFAULT_URL
lazy from models_registry.models import Model, Provider

file_argument = click.argument("file", type=click.File("rb"))


def content(file: BinaryIO) -> bytes:
    return file.read(MAX_FILE_BYTES + 1)


@click.group()
def config() -> None:
    """Keep providers, models and routing settings in a TOML file."""


@config.command("apply")
@file_argument
@click.option("--dry-run", is_flag=True, help="Print the difference and change nothing.")
@click.option("--prune", is_flag=True, help="Also undo what FILE leaves out.")
def apply_config(file: BinaryIO, dry_run: bool, prune: bool) -> None:
    """Change what FILE names, in one transaction, and print the difference."""
    with prepared() as actor:
        changes, warnings = config_actions.apply(actor, content(file), dry_run, prune)
    for change in changes:
        click.echo(str(change))
        for name, before, after in change.differences():
            old = "" if change.action == "added" else f"{shown(before)} -> "
            click.echo(f"  {name}: {old}{shown(after)}")
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if dry_run or not changes:
        click.echo("Dry run: nothing was changed." if changes else "No changes.")


def shown(value: object) -> str:
    return "(none)" if value in (None, "") else value if isinstance(value, str) else json.dumps(value)


@config.command("export")
def export_config() -> None:
    """Print the configuration, without its secrets."""
    with prepared():
        click.echo(config_actions.export(), nl=False)


@click.command()
@click.argument("provider")
def discover(provider: str) -> None:
    """Join PROVIDER's live list of models with the catalogue."""
    with prepared() as actor:
        found = Provider.objects.filter(name=provider).first()
        if found is None:
            raise click.ClickException(f"No provider is named “{provider}”.")
        click.echo(providers.discover(actor, found))


@click.group()
def catalogue() -> None:
    """Manage the prices, limits and capabilities that discovery uses."""


@catalogue.command("refresh")
@click.argument("source", required=False)
def refresh_catalogue(source: str | None) -> None:
    """Load LiteLLM's price file from SOURCE, a URL or a path. The default is its published address."""
    with prepared() as actor:
        if source is None or "://" in source:
            click.echo(providers.refresh_catalogue(actor, source or DEFAULT_URL))
            return
        with Path(source).open("rb") as file:
            click.echo(providers.refresh_catalogue(actor, Path(source).name, content(file)))


@click.group()
def evidence() -> None:
    """Bring measured scores in and out."""


@evidence.command("import")
@file_argument
@click.option(
    "--published", is_flag=True, help="They are someone else's figures, which yours take precedence over."
)
def import_evidence(file: BinaryIO, published: bool) -> None:
    """Import the scores in FILE, all or none."""
    with prepared() as actor:
        scores = evidence_actions.import_scores(actor, content(file), published)
        click.echo(f"Imported {counted(len(scores), 'score')}.")
        if unknown := {score.family for score in scores} - set(
            Model.objects.values_list("family", flat=True)
        ):
            click.echo(f"Warning: no model is in these families yet: {some(sorted(unknown))}", err=True)


@evidence.command("export")
@click.option("--published", is_flag=True, help="Export the published figures instead of yours.")
def export_evidence(published: bool) -> None:
    """Print the scores as an evidence file."""
    with prepared():
        click.echo(msgspec.json.format(encode(evidence_actions.export_scores(published))))


COMMANDS = [config, discover, catalogue, evidence]
