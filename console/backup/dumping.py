"""Writes a backup, while the install goes on serving."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from console.backup import archive, tables


def dump(file: IO[bytes]) -> Counter[str]:
    """It gives the number of rows in each table."""
    with one_moment():
        loader = MigrationLoader(connection)
        migrations = sorted(loader.applied_migrations)
        if not set(migrations) <= set(loader.graph.nodes):
            raise ValidationError(
                "A newer version of Pointsman has used this database. Back up with that one."
            )
        models = tables.made_by(loader, migrations)
        made_at = timezone.now().isoformat(timespec="seconds")
        manifest = archive.Manifest("pointsman-backup-1", made_at, settings.KEYS, migrations, list(models))
        return archive.write(file, manifest, map(tables.read, models.values()))


@contextmanager
def one_moment() -> Iterator[None]:
    """Every read sees the same state. Unlike `atomic`, it keeps no writer waiting."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # the file may be a slow pipe
        else:
            cursor.execute("BEGIN")
    try:
        yield
    finally:
        connection.rollback()
