import time

import pytest
from msgspec.structs import replace

from models_registry.prices import Usage
from routing.ledger import queries, spool, writer
from routing.ledger.models import Entry
from routing.ledger.record import Attempt, Record, new_id
from routing.scoring.request import Request
from tests.support.scoring import ask, model, prices, snapshot

pytestmark = pytest.mark.django_db

DECISION = ask(snapshot([model("a")]))


def record(status="ok", cost=5, **fields):
    now = time.time()
    attempt = Attempt("p/a", prices(1, 1), status, cost, Usage(1, 1))
    return Record(
        **{"id": new_id(now), "at": now} | fields,
        revision=1,
        request=Request(),
        decision=DECISION,
        attempts=[attempt],
    )


def write(out, *records):
    for each in records:
        page = out.hold()
        page.append(each)
        page.release()


def totals():
    sums = queries.totals(queries.Period.of())
    assert sums["decisions"] == Entry.objects.count()
    return sums["decisions"], sums["cost"]


def test_a_restarted_writer_doubles_nothing(tmp_path):
    out = spool.Spool(tmp_path)
    write(out, record(), record())
    writer.Writer(tmp_path).drain()
    write(out, record())
    writer.Writer(tmp_path).drain()
    assert totals() == (3, 15)


def test_an_intent_waits_while_its_process_lives_and_is_closed_at_its_reserved_cost(tmp_path):
    out, loader = spool.Spool(tmp_path), writer.Writer(tmp_path)
    finishes, dies = record("aborted", 900, open=True), record("aborted", 70, open=True)
    write(out, finishes, dies)
    loader.drain()
    assert totals() == (0, 0)
    write(out, record(id=finishes.id))
    out.close()
    loader.drain()
    assert totals() == (2, 75)
    assert (queries.find(dies.id).status, queries.find(dies.id).saving) == ("aborted", None)
    assert not list(tmp_path.glob("*.jsonl"))


def test_a_call_keeps_its_file_while_the_spool_moves_on(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "SEGMENT_BYTES", 1)
    out, loader = spool.Spool(tmp_path), writer.Writer(tmp_path)
    slow, intent = out.hold(), record("aborted", 900, open=True)
    slow.append(intent)
    write(out, record())
    loader.drain()
    slow.append(record(id=intent.id))
    slow.release()
    loader.drain()
    assert (totals(), len(list(tmp_path.glob("*.jsonl")))) == ((2, 10), 1)


def test_a_record_takes_the_decision_that_it_left_out_from_its_own_latest_intent(tmp_path):
    out, calls = spool.Spool(tmp_path), [record(open=True) for _ in range(3)]
    pages = [out.hold() for _ in calls]
    for sentence in ("First.", ',"decision":null'):
        for page, call in zip(pages, calls, strict=True):
            call.decision = replace(DECISION, sentence=f"{sentence} {call.id}")
            page.append(call)
    loader = writer.Writer(tmp_path)
    loader.drain()
    calls[1].decision = DECISION
    for page, call in zip(pages, calls, strict=True):
        call.open = False
        page.append(call)
    loader.drain()
    [path] = tmp_path.glob("*.jsonl")
    assert [b"candidates" in line for line in path.read_bytes().splitlines()[-3:]] == [False, True, False]
    assert [queries.find(call.id) for call in calls] == calls


def test_a_line_that_is_still_being_written_is_read_once_it_is_whole(tmp_path):
    out, loader = spool.Spool(tmp_path), writer.Writer(tmp_path)
    [path], line = tmp_path.glob("*.jsonl"), spool.encode(record()) + b"\n"
    with path.open("ab", buffering=0) as file:
        file.write(line[:40])
        loader.drain()
        file.write(line[40:])
    loader.drain()
    out.close()
    assert totals() == (1, 5)


def test_a_torn_or_damaged_line_costs_no_other_record(tmp_path, caplog):
    lines = [spool.encode(record()), b"\0\0\0", spool.encode(record()), spool.encode(record())[:50]]
    (tmp_path / "dead.jsonl").write_bytes(b"\n".join(lines))
    writer.Writer(tmp_path).drain()
    assert totals() == (2, 10)
    assert (tmp_path / "dead.damaged").exists() and "could not be read" in caplog.text


def test_records_wait_in_the_spool_while_the_database_is_away(tmp_path, monkeypatch):
    out, loader = spool.Spool(tmp_path), writer.Writer(tmp_path)
    write(out, record())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(writer, "load", lambda lines: 1 / 0)
        loader.drain()
    loader.drain()
    assert totals() == (1, 5)
