"""A throw-away PostgreSQL server on loopback."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.support.install import eventually, free_port, program

DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
# Text sorts as in a dictionary, as on most servers, and not by its bytes, as in SQLite.
LOCALE = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "max_connections": 300,
}


def unprivileged():
    """Options for `subprocess`. PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    user = pwd.getpwnam("postgres")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


class Postgres:
    def __init__(self):
        self.programs = Path(program("initdb", *DEBIAN)).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="pointsman-postgres-"))
        self.port, self.password = free_port(), secrets.token_hex()
        self._names = (f"pointsman_{number}" for number in itertools.count())
        self._as_owner = {"cwd": self.folder, **unprivileged()}
        os.chown(self.folder, self._as_owner.get("user", -1), -1)
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        access = ["--username=pointsman", "--pwfile=password", "--auth=md5"]
        command = [self.programs / "initdb", "data", "--no-sync", *access, *LOCALE]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
        self.start()

    def start(self):
        options = [f"--{name}={value}" for name, value in (SETTINGS | {"port": self.port}).items()]
        log = self.folder / "log"
        with log.open("w") as file:
            command = [self.programs / "postgres", "-D", "data", *options]
            self.process = subprocess.Popen(command, stderr=file, **self._as_owner)
        eventually(lambda: "ready to accept" in log.read_text() or self.process.poll() is not None, 60)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        """At once, as in a crash. What was committed is there after `start`."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(45)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, name):
        return f"postgresql://pointsman:{self.password}@127.0.0.1:{self.port}/{name}"

    def create(self, copy_of=None):
        """The URL of a new database: an empty one, or a copy of the one at that URL."""
        name, template = next(self._names), name_in(copy_of) if copy_of else "template1"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, url):
        self._execute(f"DROP DATABASE {name_in(url)} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


def name_in(url):
    return urlsplit(url).path.removeprefix("/")
