"""Each table's rows as JSON can hold them. Tables come from the migrations, so no app can be left out."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from console.backup.archive import DAMAGED, Table
from routing.ledger import sql

BATCH = 200  # rows; a task's may be large
# JSON columns are text in both databases, and travel as that text.
AS_THEY_ARE = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.FloatField,
    models.BooleanField,
    models.JSONField,
)

Column = models.Field[Any, Any]


def made_by(loader: MigrationLoader, migrations: Iterable[tuple[str, str]]) -> dict[str, type[models.Model]]:
    """The models as those migrations left them, by the name of their table."""
    every = loader.graph.make_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {each._meta.db_table: each for each in every if each._meta.managed and not each._meta.proxy}


def columns_of(model: type[models.Model]) -> dict[str, Column]:
    return {str(each.column): each for each in model._meta.local_concrete_fields if not each.generated}


def read(model: type[models.Model]) -> Table:
    columns = columns_of(model)
    values = [
        Cast(each.attname, models.TextField()) if isinstance(each, models.JSONField) else each.attname
        for each in columns.values()
    ]
    rows = model._base_manager.order_by("pk").values_list(*values).iterator(BATCH)
    return Table(model._meta.db_table, list(columns), converted(rows, list(columns.values()), as_text))


def write(model: type[models.Model], table: Table) -> None:
    columns = columns_of(model)
    if sorted(map(str, table.columns)) != sorted(columns):
        raise ValidationError(DAMAGED)
    sql.insert(model, table.columns, converted(table.rows, [columns[each] for each in table.columns], stored))


def converted(
    rows: Iterable[Sequence[Any]], columns: list[Column], convert: Callable[[Column, Any], Any]
) -> Iterator[list[Any]]:
    special = [
        (place, partial(convert, each))
        for place, each in enumerate(columns)
        if not isinstance(getattr(each, "target_field", each), AS_THEY_ARE)
    ]
    for row in map(list, rows):
        for place, change in special:
            if row[place] is not None:
                row[place] = change(row[place])
        yield row


def as_text(column: Column, value: Any) -> str:
    return b64encode(value).decode() if isinstance(column, models.BinaryField) else str(value)


def stored(column: Column, text: str) -> Any:
    return column.get_db_prep_save(column.to_python(text), connection)
