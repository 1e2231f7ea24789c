"""Django's settings for each of the two databases, and the address of Redis.

A parser's own message may quote a password, and so may a failure to reach an address that it has misread.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.core.exceptions import ImproperlyConfigured
lazy from psycopg import ProgrammingError, conninfo

SQLITE_FILE = "pointsman.sqlite3"
MOVED_FILE = f"{SQLITE_FILE}.moved"
ENCODING = "Percent-encode any punctuation in the password, such as %40 for @ and %2F for /."
# A server that has stopped answering is given up on, and not waited for.
PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}


def chosen(url: str, home: Path) -> dict[str, Any]:
    if url:
        return postgres(url)
    if (home / MOVED_FILE).exists():
        raise ImproperlyConfigured(
            f"This home's data has moved to PostgreSQL, so set DATABASE_URL. To go back to SQLite, as it was "
            f"at the move, rename {home / MOVED_FILE} to {SQLITE_FILE}."
        )
    return sqlite(home / SQLITE_FILE)


def sqlite(path: Path) -> dict[str, Any]:
    options = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "CONN_MAX_AGE": None, "OPTIONS": options}


def postgres(url: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if re.fullmatch(r"postgres(ql)?://([^@/]*@)?[^@/?]*(/[^@?]*)?(\?.*)?", url):
        with suppress(ProgrammingError, UnicodeError):
            given = conninfo.conninfo_to_dict(url)
    if not (given.get("dbname") and re.fullmatch(r"[\d,]*", given.get("port", ""))):
        raise ImproperlyConfigured(
            f"DATABASE_URL must look like postgresql://user:password@host:5432/name. {ENCODING}"
        )
    return {
        "ENGINE": "console.postgres",
        "NAME": given.pop("dbname"),
        **{name.upper(): given.pop(name, "") for name in ("user", "password", "host", "port")},
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"application_name": "pointsman"} | PATIENCE | given,
    }


def checked_redis(url: str) -> str:
    if url and not is_redis_address(url):
        raise ImproperlyConfigured(f"REDIS_URL must look like redis://:password@host:6379/0. {ENCODING}")
    return url


def is_redis_address(url: str) -> bool:
    """An @ after the host shows that a password has been cut in two."""
    try:
        parts = urlsplit(url)
        options = [each for each in parse_qsl(parts.query, True) if each[0] not in ("username", "password")]
        after_host = f"{parts.path}{options}{parts.fragment}"
        return parts.scheme in ("redis", "rediss", "unix") and parts.port != 0 and "@" not in after_host
    except ValueError:
        return False
