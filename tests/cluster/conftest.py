from contextlib import contextmanager

import pytest
from django.db import connections
from django.db.utils import ConnectionHandler

from console import databases


@pytest.fixture
def using(db):
    """Points this thread at another database: a PostgreSQL URL, or a home with a SQLite file."""

    @contextmanager
    def other(where):
        given = (
            databases.postgres(where)
            if isinstance(where, str)
            else databases.sqlite(where / databases.SQLITE_FILE)
        )
        usual, connections["default"] = (
            connections["default"],
            ConnectionHandler({"default": given})["default"],
        )
        try:
            yield
        finally:
            connections["default"].close()
            connections["default"] = usual

    return other
