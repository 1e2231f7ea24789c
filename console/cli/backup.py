"""Backing up, restoring, and moving from SQLite to PostgreSQL."""

import os
import sqlite3
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

import click
lazy from django.conf import settings

from console.cli.base import migrate, one_line_failures, prepared, set_up
from console.cli.files import file_argument
from console.cli.serve import warn_of
from models_registry.words import counted
lazy from console import home, keys, locks
lazy from console.backup import restoring
lazy from console.backup.archive import Archive
lazy from console.backup.dumping import dump
lazy from console.databases import MOVED_FILE, SQLITE_FILE
lazy from routing.ledger import spools
lazy from routing.ledger.writer import Writer


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
def backup(file: str) -> None:
    """Write the database and its keys to a new FILE, or with - to standard output."""
    with prepared(), standard_output() if file == "-" else new_file(Path(file)) as output:
        Writer(settings.SPOOL_DIR).drain()
        warn_of(spools.unheard(settings.SPOOL_DIR))
        counts = dump(output)
    if file != "-":
        click.echo(f"Wrote {summary(counts)} to {file}. It holds the keys too, so keep it secret.")


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout.isatty():
        raise click.ClickException("A backup is not for a terminal. Name a file, or redirect the output.")
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner may read it, and it gets its name once it is whole."""
    if os.path.lexists(path):
        raise click.ClickException(f"{path} exists, and is never overwritten.")
    if not path.parent.is_dir():
        raise click.ClickException(f"There is no folder {path.parent}.")
    draft = path.with_name(f"{path.name}.{os.getpid()}.partial")
    with draft.open("xb") as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            path.touch(exist_ok=False)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@click.command()
@file_argument
def restore(file: IO[bytes]) -> None:
    """Load the backup in FILE, or with - on standard input, into a database that has no data."""
    with one_line_failures():
        archive = Archive(file)
        keys.install(archive.manifest.keys, home.prepare())
        set_up()
        with nothing_running():
            counts = load(archive)
    click.echo(f"Restored {summary(counts)}, as of {archive.manifest.made_at}.")


@click.command("move-to-postgres")
def move_to_postgres() -> None:
    """Copy this home's SQLite database to the one at DATABASE_URL, which must have no data."""
    with one_line_failures():
        set_up()
        source, moved = settings.HOME / SQLITE_FILE, settings.HOME / MOVED_FILE
        if not settings.DATABASE_URL:
            raise click.ClickException("Set DATABASE_URL to the PostgreSQL database to move to.")
        if not source.exists():
            raise click.ClickException(f"There is no {source} to move.")
        with nothing_running():
            with backup_of_sqlite() as stream:
                counts = load(Archive(stream))
            with closing(sqlite3.connect(source)) as file:  # so that the one file has everything
                file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            source.rename(moved)
    click.echo(f"Moved {summary(counts)}. Keep DATABASE_URL set from now on. The SQLite file is now {moved}.")


@contextmanager
def backup_of_sqlite() -> Iterator[IO[bytes]]:
    """From another process, because Django's settings are for one database."""
    command = [sys.executable, "-P", "-m", "console", "backup", "-"]
    sqlite = os.environ | {"DATABASE_URL": ""}
    with subprocess.Popen(command, env=sqlite, stdout=subprocess.PIPE) as source:
        stream = cast(BufferedReader, source.stdout)
        try:
            if not stream.peek(1):
                sys.exit(source.wait() or 1)  # it has said why
            yield stream
        finally:
            source.kill()


@contextmanager
def nothing_running() -> Iterator[None]:
    try:
        with locks.held(locks.SERVING), locks.held(locks.WORKING):
            yield
    except locks.Taken:
        raise click.ClickException("A server or a worker is running. Stop them all first.") from None


def load(archive: Archive) -> Counter[str]:
    with locks.held(locks.MIGRATING, wait=True):
        counts = restoring.restore(archive)
    migrate()
    return counts


def summary(counts: Counter[str]) -> str:
    return f"{counted(counts.total(), 'row')} ({counted(counts['ledger_entry'], 'decision')})"


COMMANDS = [backup, restore, move_to_postgres]
