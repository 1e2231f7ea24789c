"""What every command needs first."""

import fcntl
import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def prepared(settings_module: str = "console.settings") -> Iterator[str]:
    """Prepares the database, gives the actor for the change log, and turns failures into one line."""
    import django
    from django.core.exceptions import ImproperlyConfigured, ValidationError
    from django.db import DatabaseError

    from console.actions import problems

    os.environ["DJANGO_SETTINGS_MODULE"] = settings_module
    os.umask(0o077)
    try:
        django.setup()
        migrate()
        yield f"{system_user()} (command line)"
    except ValidationError as error:
        raise click.ClickException(problems.one_line(error)) from None
    except (ImproperlyConfigured, DatabaseError, OSError, UnicodeError) as error:
        raise click.ClickException(str(error)) from None


def migrate() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from routing.ledger.load import roll_up_if_missing

    with (settings.HOME / "migrate.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        roll_up_if_missing()


def system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"user {os.getuid()}"
