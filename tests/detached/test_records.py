import json
import time

import pytest

from console.detached.link import Rejected
from console.detached.messages import CHECK_IN_PATH, RECORDS_PATH, Trouble
from console.fleet import views
from console.fleet.models import Receipt
from routing.ledger import queries
from routing.ledger.models import DAY, Entry, Total
from routing.ledger.reading import Bookmark, unread
from routing.ledger.record import new_id
from tests.support.rig import decision_of, refusal

CALL = 140_000_000  # what one costs on small
UPLOAD = f"{RECORDS_PATH}/{'a' * 32}/0"


def totals():
    sums = queries.totals(queries.Period.of())
    return sums["decisions"], sums["cost"]


def spooled(remote):
    return b"".join(path.read_bytes() for path in (remote.folder / "spool").glob("*.jsonl")).splitlines(True)


def stored_line(remote):
    """The latest record, as it is sent."""
    [path] = (remote.folder / "spool").glob("*.jsonl")
    return [line for lines in unread(path, Bookmark(), 2**20) for _, line in lines][-1]


def counted(remote):
    """The spend that a call is told of when it is over the budget."""
    response = remote.call("big", max_tokens=100_000)
    assert refusal(response) == (429, "budget_exceeded")
    return response.json()["error"]["message"].split(", and ")[1].split()[0]


def lose_the_answer(path, body, console):
    console(path, body)
    raise Trouble("It did not answer in time.")


def test_records_arrive_without_content_and_their_file_goes_once_a_bulletin_counts_them(rig, remote):
    response = remote.call()
    remote.start().deliver()
    assert rig.record(response)["cost_usd"] == 140e-6
    assert "Hello" not in Entry.objects.get().record_json and spooled(remote)
    remote.check_in()
    assert not spooled(remote)


def test_an_upload_sent_again_counts_once_even_after_retention_has_deleted_it(rig, remote):
    remote.call()
    record, then = json.loads(stored_line(remote)), time.time() - 5 * DAY
    line = json.dumps(record | {"id": new_id(then), "at": then}) + "\n"
    (remote.folder / "spool" / f"{'b' * 32}.jsonl").write_text(line)
    remote.between, usual = lose_the_answer, remote.between
    with pytest.raises(Trouble):
        remote.deliver()
    remote.between = usual
    remote.deliver()
    rig.apply(routing={"retention_days": 1})
    assert (totals(), Entry.objects.count()) == ((2, 2 * CALL), 1)
    remote.start().deliver()
    assert totals() == (2, 2 * CALL)


def test_an_intent_is_delivered_only_once_its_process_is_dead(remote):
    finished = decision_of(remote.call())
    [path], dying = (remote.folder / "spool").glob("*.jsonl"), new_id(time.time())
    with path.open("ab") as file:
        file.write(spooled(remote)[0].replace(finished.encode(), dying.encode()))
    remote.deliver()
    remote.check_in()
    assert totals() == (1, CALL)
    for _ in range(2):
        remote.start().deliver()
    assert queries.find(dying).status == "aborted"
    assert totals() == (2, CALL + queries.find(dying).cost)


def test_an_upload_that_is_too_large_is_split(remote, monkeypatch):
    for _ in range(5):
        remote.call()
    monkeypatch.setattr(views, "MOST_BYTES", 10)
    with pytest.raises(Rejected, match="Send no more than"):
        remote.deliver()
    monkeypatch.setattr(views, "MOST_BYTES", len(stored_line(remote)) + 100)
    remote.deliver()
    assert totals() == (5, 5 * CALL)


def test_a_record_that_the_console_will_not_take_is_kept_and_holds_up_no_other_file(remote):
    remote.call()
    early = remote.folder / "spool" / f"{'0' * 32}.jsonl"
    early.write_text(json.dumps(json.loads(stored_line(remote)) | {"at": time.time() + 9 * DAY}) + "\n")
    with pytest.raises(Rejected, match="check both clocks"):
        remote.deliver()
    remote.check_in()
    assert early.exists() and totals() == (1, CALL)


def test_a_console_that_lost_records_is_sent_them_again(remote):
    remote.call()
    remote.deliver()
    for table in (Receipt, Entry, Total):
        table.objects.all().delete()
    remote.call()
    with pytest.raises(Rejected, match="409"):
        remote.deliver()
    remote.deliver()
    assert totals() == (2, 2 * CALL)


def test_a_bad_upload_gets_a_reason_and_stores_nothing(remote, client, key_for):
    remote.call()
    good = spooled(remote)[-1]
    record = json.loads(good) | {"id": new_id(time.time())}
    faults = [{"id": "x"}, {"attempts": [record["attempts"][0] | {"cost": -1}]}, {"reference_cost": 10**30}]
    tails = [b"{", b"{}\n", b"\xff\n", *(json.dumps(record | each).encode() + b"\n" for each in faults)]
    for body in [b"", *(good + tail for tail in tails)]:
        response = remote.request(UPLOAD, body)
        assert response.status_code == 400 and response.json()["error"]
    assert remote.request(CHECK_IN_PATH, b"[]").status_code == 400
    for path in (UPLOAD, CHECK_IN_PATH):
        assert client.post(f"/{path}", good, "text/plain", headers=key_for("client_admin")).status_code == 401
    assert totals() == (0, 0) and not Receipt.objects.exists()


def test_each_call_counts_once_against_a_budget_wherever_and_whenever_it_was_made(rig, remote, remotes):
    rig.call("small")
    rig.apply(budgets=[{"key": "app", "daily_usd": 1}])
    other = remotes("us")
    assert counted(other) == "$0.00014"
    remote.check_in()
    remote.call()
    for step in (
        remote.check_in,
        remote.deliver,
        remote.start,
        remote.deliver,
        remote.check_in,
        remote.start,
    ):
        step()
        assert counted(remote) == "$0.00028"
    other.call()
    other.check_in()
    assert counted(other) == "$0.00042"
