import time

import pytest

from models_registry.prices import Usage
from routing.ledger import queries
from routing.ledger.models import Entry
from routing.ledger.record import Attempt, Record, new_id
from routing.ledger.spool import encode
from routing.ledger.writer import Writer
from routing.scoring.request import Request
from tests.faults.sizes import size
from tests.support.scoring import ask, model, prices, snapshot

pytestmark = pytest.mark.django_db

DECISION = ask(snapshot([model("a")]))


def line(decision_id=None, status="ok", cost=5, **fields):
    attempts = [Attempt("p/a", prices(1, 1), status, cost, Usage(1, 1))]
    request, now = Request(agent="Zoë"), time.time()
    return encode(Record(decision_id or new_id(now), now, 1, request, DECISION, attempts, **fields)) + b"\n"


def totals():
    sums = queries.totals(queries.Period.of())
    assert sums["decisions"] == Entry.objects.count()
    return sums["decisions"], sums["cost"]


def test_a_line_torn_at_any_byte_leaves_its_intent_and_all_before_it(tmp_path, caplog):
    cuts = range(1, len(line()), size(200, 1))
    for cut in [*cuts, None]:
        torn = new_id(time.time())
        lines = line() + line(torn, "aborted", 70, open=True) + line(torn)[:-1][:cut]
        (tmp_path / "dead.jsonl").write_bytes(lines)
        Writer(tmp_path).drain()
    tears = len(cuts) + 1
    assert totals() == (2 * tears, 75 * tears)
    assert caplog.text.count("dead.jsonl ends in a torn line") == tears


def test_a_record_that_the_database_cannot_hold_stops_no_other(tmp_path, caplog):
    (tmp_path / "dead.jsonl").write_bytes(line() + line(cost=2**63) + line() + line())
    Writer(tmp_path).drain()
    assert totals() == (3, 15)
    assert (tmp_path / "dead.damaged").exists() and "cannot hold a value" in caplog.text
