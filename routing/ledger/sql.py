"""Plain SQL, because `bulk_create` is several times slower than a busy gateway."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def insert(table: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], tail: str = "") -> None:
    values = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table._meta.db_table} ({quoted(columns)}) VALUES ({values}) {tail}", list(rows)
        )


def add_up(
    table: type[Model],
    keys: Sequence[str],
    sums: Sequence[str],
    groups: Mapping[Any, Sequence[Any]],
    highest: Sequence[str] = (),
) -> None:
    """Adds each group's values to its row. Those of `highest` come last, and are not added."""
    old, new = f'{table._meta.db_table}."{{0}}"', 'excluded."{0}"'
    changes = [f'"{{0}}" = {old} + {new}'.format(name) for name in sums]
    changes += [
        f'"{{0}}" = CASE WHEN {old} > {new} THEN {old} ELSE {new} END'.format(name) for name in highest
    ]
    rows = ((*group, *values) for group, values in groups.items())
    insert(
        table,
        (*keys, *sums, *highest),
        rows,
        f"ON CONFLICT ({quoted(keys)}) DO UPDATE SET {', '.join(changes)}",
    )


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
