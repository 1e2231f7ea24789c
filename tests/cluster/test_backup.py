import gzip
import io
import stat
import time
from random import Random

import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from console import databases, keys
from console.accounts import fingerprints
from console.accounts.models import ApiKey, Change
from console.actions import accounts
from console.backup import dumping, occupancy, restoring, tables
from console.backup.archive import Archive
from console.cli.base import migrate
from models_registry.models import CatalogueUpdate, Provider
from routing import snapshot
from routing.ledger.models import Entry, SpoolMark
from routing.ledger.spool import encode
from tests.support import bench, traffic
from tests.support.actions import apply
from tests.support.install import Install
from tests.support.rows import model, provider


def everything():
    rows = {
        each._meta.db_table: [
            [bytes(value) if isinstance(value, memoryview) else value for value in row]
            for row in each._base_manager.order_by("pk").values_list()
        ]
        for each in apps.get_models(include_auto_created=True)
    }
    assert {*rows, "django_migrations"} == set(connection.introspection.table_names())
    del rows["ledger_spoolmark"]  # each writer keeps its own up to date
    return rows


def call():
    return traffic.record(snapshot.build(), Random(), time.time())


def dumped():
    dumping.dump(file := io.BytesIO())
    return file.getvalue()


def restore(content):
    return restoring.restore(Archive(io.BytesIO(content)))


@pytest.fixture
def lived_in(admin, upstream, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-sealed")
    local = provider(base_url=upstream.url, api_key_env="SOME_KEY")
    apply(providers=[local], models=[model("cheap", 0.123456), model("dear", 10, 20)])
    monkeypatch.delenv("SOME_KEY")
    upstream.scripts = {"cheap": bench.pupil(), "dear": bench.pupil()}
    bench.import_tasks(bench.sums(3, material="tab\t, line\n, \\N and 🙂"))
    bench.run_to_end(plan="full")
    traffic.store([call() for _ in range(tables.BATCH + 1)])
    CatalogueUpdate.objects.create(packed=bytes(range(256)))
    fingerprints.check()


def test_every_row_survives_a_move_a_backup_and_a_restore(lived_in, using, postgres, tmp_path, settings):
    first, second = Install(tmp_path / "first", DATABASE_URL=postgres), Install(tmp_path / "second")
    (first.home / "spool").mkdir(parents=True)
    keys.install(settings.KEYS, first.home)
    SpoolMark.objects.create(spool="old", machine="web-1", oldest=0, noted_at=time.time())
    content, undrained = dumped(), traffic.record(snapshot.build(), Random(3), time.time())
    original = everything()
    with using(first.home):
        restore(content)
        assert everything() == original and not SpoolMark.objects.exists()

    (first.home / "spool" / "dead.jsonl").write_bytes(encode(undrained) + b"\n")
    with using(postgres), pytest.raises(ValidationError, match="move-to-postgres"):
        occupancy.refuse_to_leave_data_behind(first.home)
    assert "(202 decisions)" in first.run("move-to-postgres").stdout
    with pytest.raises(ImproperlyConfigured, match=r"set DATABASE_URL.* rename"):
        databases.chosen("", first.home)
    [moved] = first.home.glob("*.sqlite3*")
    moved.rename(first.home / databases.SQLITE_FILE)
    assert databases.chosen("", first.home)["NAME"].exists()
    with using(first.home):
        expected = everything()
    with using(postgres):
        assert everything() == expected
        accounts.create_key("test", ApiKey(name="after the move"))  # its change gets a free ID
        expected = everything()

    file = tmp_path / "backup.gz"
    first.run("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "never overwritten" in first.run("backup", file, check=False).stderr
    second.run("restore", file)
    assert "already has data" in second.run("restore", file, check=False).stderr
    settings.ENCRYPTION_KEY = (second.home / "encryption.key").read_text()
    with using(second.home):
        assert everything() == expected
        assert Provider.objects.get().endpoint().api_key == "sk-sealed"


def test_a_backup_is_of_one_moment_and_keeps_no_writer_waiting(using, postgres, tmp_path, monkeypatch):
    """Also: it comes from an older schema, and goes into a database that a first start has set up."""

    def read_during_a_write(model):
        with using(postgres):
            Change.objects.create(before={}, after={})
        return read(model)

    with using(postgres):
        MigrationExecutor(connection).migrate([("accounts", "0001_initial"), ("ledger", "0001_initial")])
        Change.objects.create(actor="before", before={}, after={})
        read = tables.read
        monkeypatch.setattr(tables, "read", read_during_a_write)
        content = dumped()
    with using(tmp_path):
        MigrationExecutor(connection).migrate([("ledger", "0002_totals_by_cut")])
        text = gzip.decompress(content)
        for broken in (
            content[:-5],
            gzip.compress(text[: text.rindex(b'{"table"')]),
            content[:-8] + bytes(8),
        ):
            with pytest.raises(ValidationError, match="damaged or cut short"):
                restore(broken)
            assert not Change.objects.exists()
        with pytest.raises(ValidationError, match="newer version"):
            restore(gzip.compress(text.replace(b"0001_initial", b"9999_future", 1)))
        restore(content)
        migrate()
        assert [each.actor for each in Change.objects.all()] == ["before"] and not Entry.objects.exists()


@pytest.mark.parametrize(
    "content", [b"", b"SQLite format 3", gzip.compress(b"{}\n"), gzip.compress(b"[" * 9999)], ids=len
)
def test_another_kind_of_file_is_refused(content):
    with pytest.raises(ValidationError, match="not a backup"):
        Archive(io.BytesIO(content))
