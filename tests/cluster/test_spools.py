import time
from random import Random

import pytest

from routing.ledger import queries, spools
from routing.ledger.models import DAY, Entry, SpoolMark
from routing.ledger.record import new_id
from routing.ledger.spool import Spool
from routing.ledger.writer import Writer
from tests.support import traffic
from tests.support.actions import apply
from tests.support.scoring import model, snapshot


@pytest.fixture
def machines(db, tmp_path):
    """The first has an old call in a spool file that is still open."""
    idle, other = tmp_path / "idle", tmp_path / "other"
    spool = Spool(idle)
    page = spool.hold()
    page.append(traffic.record(snapshot([model("a")]), Random(1), time.time() - 5 * DAY))
    page.release()
    Writer(idle).drain()
    apply(routing={"retention_days": 1})
    yield idle, other, spool


def test_retention_waits_for_another_machines_spool(machines):
    idle, other, spool = machines
    for folder in (other, idle):
        Writer(folder).drain()
    assert (queries.totals(queries.Period.of())["decisions"], Entry.objects.count()) == (1, 1)
    spool.close()
    for folder in (idle, other):
        Writer(folder).drain()
    assert (Entry.objects.count(), SpoolMark.objects.count()) == (0, 0)


def test_a_silent_machine_is_named_and_in_the_end_given_up(machines):
    idle, other, _ = machines
    assert spools.unheard(other) == []
    SpoolMark.objects.update(noted_at=time.time() - DAY, machine="web-1")
    assert (spools.unheard(other), spools.unheard(idle)) == (["web-1"], [])
    SpoolMark.objects.update(noted_at=time.time() - 8 * DAY)
    Writer(other).drain()
    assert (spools.unheard(other), Entry.objects.count()) == ([], 0)


def test_a_lost_machines_holds_end_with_their_month(db):
    recent, old = new_id(time.time() - 3600), new_id(time.time() - 33 * DAY)
    assert queries.needing_no_hold([recent, old]) == [old]
