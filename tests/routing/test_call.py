from types import SimpleNamespace

from tests.support.rig import refusal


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
