"""A running server that many faults are tried on, each with keys of its own."""

import csv
import json
import os
import resource
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.faults.sizes import KILLS, size
from tests.support.install import Install, free_port
from tests.support.rows import model, provider

CALL_USD = 0.00004  # its input is free and it uses all its `max_tokens`, so it costs exactly what it reserves
BUDGET_CALLS = 30
PATIENCE_SECONDS = size(1.5, 60)
WIRES = {"chat": "openai_compatible", "messages": "anthropic", "converse": "bedrock"}

WITH_PATIENCE = f"""
from console import cli, connection
connection.PATIENCE_SECONDS = {PATIENCE_SECONDS}
cli.main()
"""
AS_A_COMMAND = """
import sys
from console.cli.base import prepared
with prepared():
    exec(sys.stdin.read())
"""
SET_UP = """
from json import dumps
from console.accounts.models import ApiKey
from console.actions import accounts, config, gateways
from console.fleet.models import DetachedGateway
from tomli_w import dumps as toml
keys = {{name: accounts.create_key("test", ApiKey(name=name, role="client_admin")) for name in {names}}}
config.apply("test", toml({config}).encode())
print(dumps([keys, gateways.add("test", DetachedGateway(name="far")).split()[0].partition("=")[2]]))
"""


class Key(NamedTuple):
    name: str
    secret: str
    capped: bool


class Site(Install):
    def __init__(self, home, good_url, faulty_url, **env):
        super().__init__(home, (sys.executable, "-c", WITH_PATIENCE), VENDOR_KEY="vendor-secret", **env)
        self.env["PYTHONPATH"] = str(Path(__file__).parents[2])
        self.port = free_port()
        free, capped = ([f"{kind}-{n}" for n in range(2 * KILLS + 40)] for kind in ("free", "capped"))
        faulty = {"api_key_env": "VENDOR_KEY", "region": "eu-west-1"}
        config = {
            "providers": [
                provider("local", good_url),
                provider("hasty", faulty_url, timeout_seconds=1),
                *(provider(wire, faulty_url, kind=kind, **faulty) for wire, kind in WIRES.items()),
            ],
            "models": [
                *(model(name, 0, 2) for name in ("small", "slow", "pupil")),
                *(model(name, 0, 2, name) for name in ("hasty", *WIRES)),
            ],
            "routing": {"cooldown_seconds": 0, "health_check_seconds": 0},
            "budgets": [{"key": name, "monthly_usd": round(BUDGET_CALLS * CALL_USD, 9)} for name in capped],
        }
        said = self.script(SET_UP.format(names=["admin", *free, *capped], config=config))
        secrets, self.gateway_token = json.loads(said)
        self.admin = secrets["admin"]
        self.free_keys = (Key(name, secrets[name], False) for name in free)
        self.capped_keys = (Key(name, secrets[name], True) for name in capped)

    def start(self):
        return super().start("--port", str(self.port))

    def script(self, code):
        return Install(self.home, (sys.executable, "-c", AS_A_COMMAND), **self.env).run(stdin=code).stdout

    def database(self):
        if url := self.env["DATABASE_URL"]:
            import psycopg

            return closing(psycopg.connect(url, autocommit=True))
        return closing(sqlite3.connect(self.home / "pointsman.sqlite3", timeout=30, isolation_level=None))

    def sql(self, statement):
        with self.database() as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def records(self, key):
        return list(csv.DictReader(self.api(f"/routing?format=csv&key={key.name}", self.admin).iter_lines()))

    def totals(self, key):
        rows = self.api("/routing?group_by=key&limit=0", self.admin).json()["breakdowns"]["key"]
        return next((row for row in rows if row["key"] == key.name), {"decisions": 0, "cost_usd": 0})

    def calls_paid(self, key):
        return round(self.totals(key)["cost_usd"] / CALL_USD)

    def megabytes(self, measure="VmRSS"):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(measure)) >> 10

    def cpu_seconds(self):
        return sum(map(int, status_of(self.process.pid)[11:13])) / os.sysconf("SC_CLK_TCK")

    @contextmanager
    def memory_cap(self, megabytes):
        """On top of what it has now. Past it, an allocation fails."""
        with limited(self.process.pid, resource.RLIMIT_DATA, (self.megabytes("VmData") + megabytes) << 20):
            yield

    def holds(self, connection):
        """Whether the server still has its end of a caller's socket open."""
        ends = [f"0100007F:{port:04X}" for port in (self.port, connection.getsockname()[1])]
        sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
        return any(row[1:3] == ends and (row[9] != "0" or row[3] == "01") for row in sockets)


@contextmanager
def limited(pid, what, most):
    before = resource.prlimit(pid, what)
    resource.prlimit(pid, what, (most, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, what, before)


def status_of(pid):
    """Its state comes first. One that has gone is as good as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["Z"]
