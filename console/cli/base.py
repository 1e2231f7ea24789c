"""What every command needs first."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click
lazy from django.conf import settings
lazy from django.core.exceptions import ImproperlyConfigured, ValidationError
lazy from django.core.management import call_command
lazy from django.db import DatabaseError, connection
lazy from django.db.migrations.executor import MigrationExecutor

lazy from console import locks
lazy from console.accounts import fingerprints
lazy from console.actions import problems
lazy from console.backup import occupancy
lazy from console.startup import load_django
lazy from routing.ledger.load import roll_up_if_missing


@contextmanager
def prepared(settings_module: str = "console.settings") -> Iterator[str]:
    """Prepares the database, gives the actor for the change log, and turns failures into one line."""
    with one_line_failures():
        set_up(settings_module)
        migrate()
        fingerprints.check()
        yield actor()


def set_up(settings_module: str = "console.settings") -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    load_django()


@contextmanager
def one_line_failures() -> Iterator[None]:
    os.umask(0o077)
    try:
        yield
    except ValidationError as error:
        raise click.ClickException(problems.one_line(error)) from None
    except (ImproperlyConfigured, DatabaseError, OSError, UnicodeError) as error:
        raise click.ClickException(str(error)) from None


def migrate() -> None:
    with locks.held(locks.MIGRATING, wait=True):
        occupancy.refuse_another_programs()
        occupancy.refuse_to_leave_data_behind(settings.HOME)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        roll_up_if_missing()


def actor() -> str:
    return f"{system_user()} (command line)"


def system_user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return f"user {os.getuid()}"
