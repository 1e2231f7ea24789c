from types import SimpleNamespace

from routing.ledger.load import load
from routing.ledger.record import read
from routing.ledger.spool import Spool
from tests.support.install import eventually
from tests.support.provider import HANG, Reply
from tests.support.rig import MOVED, refusal


def with_room_for(lines, rig):
    written = []

    def append(record):
        if len(written) == lines:
            raise OSError("No space left on device")
        written.append(record)

    rig.services.sink = SimpleNamespace(hold=lambda: SimpleNamespace(append=append, release=lambda: None))


def test_a_call_whose_intent_cannot_be_recorded_is_not_made_and_holds_nothing(rig, upstream):
    rig.apply(budgets=[{"daily_usd": 0.002, "requests_per_minute": 1}])
    sink = rig.services.sink
    with_room_for(0, rig)
    assert (refusal(rig.call(max_tokens=20)), upstream.calls) == ((503, "ledger_unavailable"), [])
    rig.services.sink = sink
    assert rig.call(max_tokens=20).is_success


def test_an_answer_that_was_paid_for_is_delivered_though_the_disk_has_filled(rig, caplog):
    with_room_for(1, rig)
    assert "Hello from small" in rig.call().text
    assert "could not be recorded" in caplog.text


def test_a_call_is_explained_on_disk_while_it_waits_and_opens_even_if_it_died_sooner(
    rig, upstream, tmp_path, admin
):
    upstream.scripts["small"], folder = Reply([HANG]), tmp_path / "apart"
    rig.services.sink = Spool(folder)
    call = rig.begin("big", routing=MOVED)
    eventually(lambda: upstream.calls)
    [path] = folder.glob("*.jsonl")
    bare, explained = path.read_bytes().splitlines()
    call.cancel()
    assert len(read(explained).decision.candidates) == 3 and read(explained).cost == read(bare).cost > 0

    load([(read(bare), bare)])
    document = rig.api(f"/routing/decisions/{read(bare).id}").json()
    assert (document["status"], document["candidates"]) == ("aborted", [])
    page = admin.get(f"/decisions/{read(bare).id}/").text
    assert "before it had recorded its reasons" in page and "No model" not in page
