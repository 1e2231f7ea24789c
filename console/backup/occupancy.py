"""Whose a database is, and whether it has been used. Other programs set DATABASE_URL too."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from console.accounts.models import Change, User
from console.backup import tables
from console.databases import SQLITE_FILE
from models_registry.models import Revision
from routing.ledger.models import Total

SIGNS_OF_USE = (Change, User, Total)  # a first start leaves tables, but no row in these
OF_EXTENSIONS = "SELECT relname FROM pg_class JOIN pg_depend ON objid = pg_class.oid WHERE deptype = 'e'"


def is_used() -> bool:
    there = connection.introspection.table_names()
    return any(model._meta.db_table in there and model.objects.exists() for model in SIGNS_OF_USE)


def refuse_another_programs() -> None:
    """Once a database is Pointsman's, its owner may add tables to it."""
    if connection.vendor != "postgresql":
        return
    there = set(connection.introspection.table_names())
    if not there or Revision._meta.db_table in there:
        return
    loader = MigrationLoader(connection)
    begun = tables.made_by(loader, set(loader.applied_migrations) & set(loader.graph.nodes))
    with connection.cursor() as cursor:
        cursor.execute(OF_EXTENSIONS)
        foreign = there - {"django_migrations", *begun, *(name for (name,) in cursor)}
    if foreign:
        raise ValidationError(
            f"The database at DATABASE_URL has another program's tables, such as {min(foreign)}. Give "
            "Pointsman a database of its own, or unset DATABASE_URL to use SQLite."
        )


def refuse_to_leave_data_behind(home: Path) -> None:
    path = home / SQLITE_FILE
    if connection.vendor == "postgresql" and path.exists() and not is_used() and has_data(path):
        raise ValidationError(
            f"{path} has data, and the database at DATABASE_URL has none. Run `pointsman move-to-postgres` "
            "to bring it along, unset DATABASE_URL to stay on SQLite, or move the file away to start afresh."
        )


def has_data(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as file:
            there = {name for (name,) in file.execute("SELECT name FROM sqlite_master")}
            signs = there & {model._meta.db_table for model in SIGNS_OF_USE}
            return any(file.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchone() for name in signs)
    except sqlite3.Error as error:
        raise ValidationError(f"{path} cannot be read: {error}") from None
