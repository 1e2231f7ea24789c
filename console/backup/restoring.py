"""Loads a backup into a database that has not been used. All of its rows arrive, or none."""

from collections import Counter

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from console.backup import occupancy, tables
from console.backup.archive import DAMAGED, Archive
from routing.ledger.models import SpoolMark


def restore(archive: Archive) -> Counter[str]:
    """It gives the number of rows in each table, and leaves the schema as it was in the backup's day."""
    migrations, loader = archive.manifest.migrations, MigrationLoader(connection)
    if not set(migrations) <= set(loader.graph.nodes):
        raise ValidationError("A newer version of Pointsman made this backup. Upgrade first.")
    models = tables.made_by(loader, migrations)
    if sorted(models) != sorted(archive.manifest.tables):
        raise ValidationError(DAMAGED)
    occupancy.refuse_another_programs()
    refuse_if_used(loader)
    if set(loader.applied_migrations) != set(migrations):
        drop_tables(loader)
        executor = MigrationExecutor(connection)
        plan = executor.migration_plan(loader.graph.leaf_nodes())
        executor.migrate(None, [step for step in plan if (step[0].app_label, step[0].name) in migrations])
    with transaction.atomic():
        refuse_if_used(loader)
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
        for table in archive.tables():
            tables.write(models[table.name], table)
        if marks := models.get(SpoolMark._meta.db_table):  # they tell of the old install's machines
            marks._base_manager.all().delete()
        run(*connection.ops.sequence_reset_sql(no_style(), list(models.values())))
        counts = Counter({name: model._base_manager.count() for name, model in models.items()})
    if connection.vendor == "postgresql":  # or its first queries are planned for empty tables
        run(f"ANALYZE {', '.join(map(connection.ops.quote_name, models))}")
    return counts


def refuse_if_used(loader: MigrationLoader) -> None:
    if occupancy.is_used() or not set(loader.applied_migrations) <= set(loader.graph.nodes):
        raise ValidationError("The database already has data, which is never overwritten. Use an empty one.")


def drop_tables(loader: MigrationLoader) -> None:
    applied = loader.applied_migrations
    with connection.schema_editor() as editor:
        for name in tables.made_by(loader, applied):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
        if applied:
            MigrationRecorder(connection).flush()


def run(*statements: str) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
