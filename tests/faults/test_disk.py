import resource
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.faults.load import Load
from tests.faults.site import limited
from tests.faults.sizes import only_in_full, size
from tests.support.install import eventually
from tests.support.provider import Reply, answer, completion

FILLINGS = size(1, 20)


def test_the_spool_has_no_room(site, load, upstream, chance):
    """No file of the server's may pass a size that falls somewhere in one of the next lines."""
    free = load.add(next(site.free_keys))
    for _ in range(FILLINGS):
        capped, full = load.add(next(site.capped_keys)), threading.Event()
        upstream.scripts["pupil"] = Reply([full, *answer(completion(content="Late")).parts])
        with ThreadPoolExecutor() as pool:
            asked = upstream.called.count("pupil")
            in_flight = pool.submit(site.chat, site.admin, "pupil")
            eventually(lambda: upstream.called.count("pupil") > asked)  # noqa: B023
            load.see(free, "ok")
            newest = max((site.home / "spool").glob("*.jsonl"), key=lambda path: path.stat().st_mtime)
            most = newest.stat().st_size + chance.randrange(20_000)
            with limited(site.process.pid, resource.RLIMIT_FSIZE, most):
                load.see(free, "ledger_unavailable")
                full.set()
                assert in_flight.result().is_success
                load.see(free, "ledger_unavailable")
        record = site.decision(in_flight.result(), site.admin)
        assert (record["status"], record["usage_estimated"]) == ("ok", False)
        load.audit(capped)
    load.audit(free)
    assert set(load.outcomes(free)) == {"ok", "ledger_unavailable"}
    assert not list((site.home / "spool").glob("*.damaged"))


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@only_in_full
def test_the_whole_data_directory_has_no_room(serving, small_disk, upstream):
    home, filler = small_disk.parent / "home", small_disk / "filler"
    home.symlink_to(small_disk)  # the log stays beside the link
    with serving(home) as site, closing(Load(site, upstream)) as load:
        free = load.add(next(site.free_keys))
        for _ in range(5):
            capped = load.add(next(site.capped_keys))
            load.see(free, "ok", 50)
            with suppress(OSError), filler.open("wb", buffering=0) as file, open("/dev/zero", "rb") as zeros:  # noqa: PTH123
                shutil.copyfileobj(zeros, file)
            load.see(free, "ledger_unavailable", 1000)
            assert site.api("/routing", site.admin).is_success
            changed = site.api("/routing/settings", site.admin, "PATCH", json={"default_bar": 0.5})
            assert changed.status_code in (200, 503)  # it may fit where the database has written before
            filler.unlink()
            load.audit(capped)
        load.audit(free)
        assert set(load.outcomes(free)) == {"ok", "ledger_unavailable"}
        assert "No space left on device" in site.log.read_text()
        assert site.sql("PRAGMA integrity_check") == [("ok",)]
