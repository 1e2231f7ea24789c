"""Locks that last as long as their process: on one machine by a file, and across them by PostgreSQL."""

import fcntl
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, connection, connections

SERVING, WORKING, MIGRATING = "serve", "worker", "migrate"
RETRY_SECONDS = 0.1
RENEW_SECONDS = 2


class Taken(Exception):
    pass


@contextmanager
def held(name: str, shared: bool = False, wait: bool = False) -> Iterator[None]:
    """Raises `Taken`, unless it is to wait."""
    with (settings.HOME / f"{name}.lock").open("w") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise Taken from None
        with in_postgres(name, shared, wait) if connection.vendor == "postgresql" else nullcontext():
            yield


def is_held(name: str) -> bool:
    with suppress(Taken), held(name):
        return False
    return True


@contextmanager
def in_postgres(name: str, shared: bool, wait: bool) -> Iterator[None]:
    """On a connection of its own. The lock ends with that, so it is taken again after a restart."""
    session, done = connections.create_connection(DEFAULT_DB_ALIAS), threading.Event()
    session.inc_thread_sharing()

    def ask(query: str) -> bool:
        with session.cursor() as cursor:
            cursor.execute(query)
            return bool(cursor.fetchone()[0])

    def renew() -> None:
        holding = True
        while not done.wait(RENEW_SECONDS):
            try:
                holding = ask("SELECT true" if holding else take)
            except Error:
                holding = False
                session.close()

    take = f"SELECT pg_try_advisory_lock{'_shared' if shared else ''}({zlib.crc32(name.encode())})"
    renewer = threading.Thread(target=renew, name=f"{name} lock", daemon=True)
    try:
        while not ask(take):
            if not wait:
                raise Taken
            time.sleep(RETRY_SECONDS)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with suppress(Error):  # closing frees it too, but a moment later
                if session.connection:
                    ask("SELECT pg_advisory_unlock_all()")
    finally:
        session.close()
