"""The parts of `serve`, each on its own, and what a machine needs to join an install or leave it."""

import signal
import sys
from typing import IO

import click
lazy from django.conf import settings

from console.cli import serve
from console.cli.base import actor, migrate, one_line_failures, prepared, set_up
lazy from console import home, keys
lazy from console.accounts import fingerprints
lazy from console.backup.archive import Archive
lazy from console.children import supervised
lazy from routing.ledger import spools
lazy from routing.ledger.writer import Writer


@click.command()
@serve.server_options(linger=5)
def web(host: str, port: int, workers: int, linger: int) -> None:
    """Serve only the console and the gateway."""
    with prepared():
        need_a_shared_broker()
        serve.serve_beside(serve.ledger_writer(), host, port, workers, linger)


@click.command()
def worker() -> None:
    """Do the background work: runs, backtests and health checks."""
    work("worker")


@click.command()
def scheduler() -> None:
    """Prompt the workers for whatever is due."""
    work("scheduler")


def work(role: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with prepared():
        need_a_shared_broker()
        serve.check_redis()
        with supervised("console.worker_process", role, role):
            click.echo(f"The {role} has started.")
            while True:
                signal.pause()


def need_a_shared_broker() -> None:
    if settings.DATABASE_URL and not settings.REDIS_URL:
        raise click.ClickException(
            "With DATABASE_URL, separate roles need REDIS_URL. Set it, or use `serve`."
        )


@click.command()
def drain() -> None:
    """Store the records that a stopped server left in this home's spool."""
    with prepared():
        Writer(settings.SPOOL_DIR).drain()
        if spools.files(settings.SPOOL_DIR):
            raise click.ClickException("A server is still writing to the spool. Stop it first.")
    click.echo("The spool is empty.")


@click.command()
@click.argument("backup", type=click.File("rb"), required=False)
@click.option("--adopt", is_flag=True, help="Make these keys the database's, in place of any others.")
def secrets(backup: IO[bytes] | None, adopt: bool) -> None:
    """Print this machine's keys, or those in BACKUP, as the variables that other machines need."""
    if backup and adopt:
        raise click.UsageError("--adopt takes this machine's keys, and no backup.")
    with one_line_failures():
        if not adopt:
            found = Archive(backup).manifest.keys if backup else keys.load(home.prepare())
            for name in keys.NAMES:
                click.echo(f"{keys.variable(name)}={found[name]}")
            return
        set_up()
        migrate()
        names = fingerprints.adopt(actor())
    click.echo(f"Adopted: {', '.join(names)}." if names else "The database already has these keys.")
    if "encryption" in names:
        click.echo("Providers' stored keys cannot be read now. Enter them again.")


COMMANDS = [web, worker, scheduler, drain, secrets]
