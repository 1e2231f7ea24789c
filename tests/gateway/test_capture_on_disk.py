import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.install import eventually

pytestmark = pytest.mark.sqlite

PRELUDE = """
import django; django.setup()
from console.actions import captures
from routing.models import Capture
"""
START = "captures.save('test', Capture(agent='on-disk', sample_percent=100))"
DELETE = "captures.remove('test', Capture.objects.get(agent='on-disk'))"


def act(gateway, statement):
    env = gateway.env | {"DJANGO_SETTINGS_MODULE": "console.settings"}
    subprocess.run([sys.executable, "-c", PRELUDE + statement], env=env, check=True)


def files_with(gateway, text):
    found = []
    for path in filter(Path.is_file, [gateway.log, *gateway.home.rglob("*")]):
        with suppress(FileNotFoundError):
            found += [path.name] if text.encode() in path.read_bytes() else []
    return found


def test_no_file_holds_a_calls_text_and_none_its_cipher_once_it_is_deleted(gateway):
    def stored():
        said = [{"role": "user", "content": "Zanzibar-4471 " * 1000}]
        gateway.call("big", messages=said, routing={"agent": "on-disk"}, stream=True)
        with closing(sqlite3.connect(gateway.home / "pointsman.sqlite3")) as database:
            return database.execute("SELECT sealed FROM routing_capturedcall").fetchone()

    act(gateway, START)
    (sealed,) = eventually(stored)
    pieces = [sealed[start : start + 40] for start in (100, 9000, 18_000)]
    assert any(files_with(gateway, piece) for piece in pieces)
    assert not files_with(gateway, "Zanzibar-4471")
    act(gateway, DELETE)
    assert not any(files_with(gateway, piece) for piece in pieces)
