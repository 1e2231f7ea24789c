"""The Django backend. Transactions take turns, and a column holds whatever it could hold on SQLite."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from django.db import DatabaseError, transaction
from django.db.backends.postgresql import base, operations, schema
from psycopg.adapt import Dumper
from psycopg.errors import InvalidParameterValue

from routing.ledger.sql import without_nul

WRITING = 0x706F696E74736D  # the number of an advisory lock
# The server ends the session of a machine that has frozen or gone, which frees its locks.
SESSION = {
    "lock_timeout": "30s",
    "idle_in_transaction_session_timeout": "120s",
    "tcp_keepalives_idle": "10s",
    "tcp_keepalives_interval": "3s",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "20s",
    "default_transaction_isolation": "read committed",  # so that a transaction sees the one it waited for
    "jit": "off",  # compiling takes longer than any of these queries
}


class TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return without_nul(obj).encode()


class Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)

    def adapt_integerfield_value(self, value: Any, internal_type: str) -> Any:
        return value

    def integer_field_range(self, internal_type: str) -> tuple[int, int]:
        return super().integer_field_range(
            "PositiveBigIntegerField" if internal_type.startswith("Positive") else "BigIntegerField"
        )


class SchemaEditor(schema.DatabaseSchemaEditor):
    def _iter_column_sql(self, column_db_type: str, *rest: Any) -> Iterator[str]:
        """Text sorts by code point, whatever the server's locale."""
        if column_db_type in ("varchar", "text"):
            column_db_type += ' COLLATE "C"'
        return super()._iter_column_sql(column_db_type, *rest)  # type: ignore[misc, no-any-return]

    def _create_like_index_sql(self, *_: Any) -> None:
        """In that collation the plain index serves."""


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = Operations
    SchemaEditorClass = SchemaEditor
    data_types = base.DatabaseWrapper.data_types | {
        "CharField": "varchar",
        "JSONField": "text",  # jsonb reorders keys, and refuses NUL
        **{f"{sign}{size}IntegerField": "bigint" for sign in ("", "Positive") for size in ("", "Small")},
    }

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """A write on its own is a transaction too. So IDs commit in order, and nothing can deadlock."""
        if self.in_atomic_block or not str(sql).startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, *rest)
        with transaction.atomic(self.alias):
            return execute(sql, *rest)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.adapters.register_dumper(str, TextDumper)
        settings = [f"SET {name} = '{value}'" for name, value in SESSION.items()]
        self.connection.execute("; ".join(settings))
        with suppress(InvalidParameterValue):  # a server may be built without it; the default is far slower
            self.connection.execute("SET default_toast_compression = lz4")

    def set_autocommit(self, autocommit: bool, *rest: Any, **options: Any) -> None:
        """`atomic` begins here. As with BEGIN IMMEDIATE, what it reads stays true until it commits."""
        super().set_autocommit(autocommit, *rest, **options)
        if not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute(f"SELECT pg_advisory_xact_lock({WRITING})")
            except DatabaseError:
                self.close()
                raise
