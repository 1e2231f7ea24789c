"""Plain SQL, because `bulk_create` is several times slower than a busy gateway."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from django.db import connection
from django.db.models import Model

MOST = 2**63 - 1

Row = Sequence[Any]


def insert(table: type[Model], columns: Sequence[str], rows: Iterable[Row]) -> None:
    """The rows are streamed, so making them must not query the database."""
    target = f'"{table._meta.db_table}" ({quoted(columns)})'
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES {slots(columns)}", rows)  # type: ignore[arg-type]


def add_up(
    table: type[Model],
    keys: Sequence[str],
    sums: Sequence[str],
    groups: Mapping[Any, Row],
    highest: Sequence[str] = (),
) -> None:
    """Adds each group's values to its row. Those of `highest` come last, and are not added.

    A sum stops at what 64 bits can hold, because one absurd report must not stop the ledger.
    """
    postgres, columns = connection.vendor == "postgresql", (*keys, *sums, *highest)
    greatest, least, wide = ("GREATEST", "LEAST", "::numeric") if postgres else ("MAX", "MIN", "")
    changes = [
        *(
            f'"{name}" = {greatest}({least}(t."{name}"{wide} + excluded."{name}", {MOST}), -{MOST})'
            for name in sums
        ),
        *(f'"{name}" = {greatest}(t."{name}", excluded."{name}")' for name in highest),
    ]
    head = f"INSERT INTO {table._meta.db_table} AS t ({quoted(columns)})"
    tail = f"ON CONFLICT ({quoted(keys)}) DO UPDATE SET {', '.join(changes)}"
    with connection.cursor() as cursor:
        if not postgres:
            rows = [(*group, *values) for group, values in groups.items()]
            cursor.executemany(f"{head} VALUES {slots(columns)} {tail}", rows)
        elif groups:
            # One statement, as planning costs far more than a row. Keys that differed by a NUL are merged.
            merged = [*(f'SUM("{name}")' for name in sums), *(f'MAX("{name}")' for name in highest)]
            given = f"json_populate_recordset(NULL::{table._meta.db_table}, %s)"
            select = f"SELECT {quoted(keys)}, {', '.join(merged)} FROM {given} GROUP BY {quoted(keys)}"
            cursor.execute(f"{head} {select} {tail}", [as_json(columns, groups)])


def as_json(columns: Sequence[str], groups: Mapping[Any, Row]) -> str:
    rows = [
        dict(zip(columns, (*map(storable, group), *values), strict=True)) for group, values in groups.items()
    ]
    return msgspec.json.encode(rows).decode()


def storable(key: object) -> object:
    return without_nul(key) if isinstance(key, str) else key


def without_nul(text: str) -> str:
    """PostgreSQL has no NUL in text, and one in a caller's label must not stop the ledger."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def slots(columns: Sequence[str]) -> str:
    return f"({', '.join(['%s'] * len(columns))})"


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
