import threading
import time
from datetime import UTC, date, datetime

import pytest

from routing.execution import limits
from tests.support.actions import import_scores
from tests.support.install import eventually
from tests.support.provider import CUT, HANG, Reply, answer, chunk, completion, error, stream
from tests.support.rig import MOVED, in_memory_and_in_redis, refusal, served
from tests.support.rows import model, score

pytestmark = in_memory_and_in_redis

ONE_CALL = 0.0012  # the worst case of `call`, which then costs 0.00014
OVER_BUDGET, OVER_RATE = (429, "budget_exceeded"), (429, "rate_limit_exceeded")


def call(rig, **fields):
    return rig.call("small", max_tokens=20, **fields)


def room_left(rig):
    """As the gateway enforces it, read from the refusal of a call that could never fit."""
    return rig.call("big", max_tokens=100_000).json()["error"]["message"]


def test_of_eight_parallel_calls_with_room_for_one_only_one_is_admitted(rig, upstream):
    rig.apply(budgets=[{"key": "app", "daily_usd": ONE_CALL}])
    finish = threading.Event()
    upstream.scripts["small"] = Reply([finish, *answer(completion(content="Hi")).parts])
    calls = [rig.begin("small", max_tokens=20) for _ in range(8)]
    eventually(lambda: sum(each.done() for each in calls) == 7)
    finish.set()
    replies = sorted((each.result() for each in calls), key=lambda reply: reply.status_code)
    assert ([reply.status_code for reply in replies], len(upstream.calls)) == ([200] + [429] * 7, 1)
    assert "calls have reserved" in replies[1].text
    assert (replies[1].headers["retry-after"], "x-should-retry" in replies[1].headers) == ("1", False)


@pytest.mark.parametrize(
    ("budget", "named", "window"),
    [
        ({"key": "app", "daily_usd": ONE_CALL}, "daily budget of the key “app”", "day"),
        ({"monthly_usd": ONE_CALL}, "monthly budget of the workspace", "month"),
    ],
)
def test_a_refusal_says_which_limit_and_when_it_resets(rig, budget, named, window):
    rig.apply(budgets=[budget])
    assert call(rig).is_success
    rig.refresh()
    refused, reset = call(rig), limits.resets_at(window, datetime.now(UTC).date())
    message = refused.json()["error"]["message"]
    assert refusal(refused) == OVER_BUDGET
    assert all(part in message for part in (named, "$0.00014 is spent", f"{reset:%Y-%m-%d} 00:00 UTC"))
    assert int(refused.headers["retry-after"]) == pytest.approx(reset.timestamp() - time.time(), abs=30)
    record = rig.record(refused)
    assert (record["status"], record["reason"], record["sentence"]) == ("refused", "budget_exceeded", message)


def test_a_keys_budget_holds_only_its_name_and_the_workspaces_holds_all(rig):
    other, namesake = rig.new_key("other"), rig.new_key("app")
    rig.apply(budgets=[{"key": "app", "daily_usd": ONE_CALL}, {"daily_usd": 0.00134}])
    statuses = [call(rig, key=key).status_code for key in (rig.key, namesake, other, other)]
    assert statuses == [200, 429, 200, 429]


def test_a_new_budget_counts_what_was_spent_before_it(rig):
    call(rig)
    rig.apply(budgets=[{"key": "app", "daily_usd": ONE_CALL}])
    assert refusal(call(rig)) == OVER_BUDGET


def test_with_the_budget_spent_a_free_model_answers_but_its_paid_backup_is_refused(rig, upstream):
    call(rig)
    import_scores(score("free"))
    rig.apply(models=[model("free", 0, 0)], budgets=[{"daily_usd": 0}])
    assert served(rig.call("big", routing=MOVED)) == "free"
    upstream.reset()
    upstream.scripts["free"] = error(500)
    refused = rig.call("big", routing=MOVED)
    assert (refusal(refused), upstream.called) == (OVER_BUDGET, ["free"])
    assert rig.record(refused)["status"] == "refused"


def test_errors_and_aborts_leak_no_reservation_and_enforced_spend_is_the_ledgers(rig, upstream):
    rig.apply(budgets=[{"daily_usd": 1}])
    for reply in (error(500), error(400), Reply([CUT]), stream(chunk(content="Half"), CUT)):
        upstream.scripts["small"] = reply
        rig.call(stream=True, max_tokens=20)
    upstream.reset()
    upstream.scripts["small"] = Reply([HANG])
    left = rig.begin(max_tokens=20)
    eventually(lambda: upstream.calls)
    left.cancel()
    assert upstream.abandoned.wait(15)
    eventually(lambda: "reserved" not in room_left(rig) or rig.refresh())
    spent = rig.spent()
    assert spent > 0.00056
    assert f"${spent:.6f}".rstrip("0") + " is spent. This" in room_left(rig)


def test_the_rate_limit_counts_admitted_calls_once_however_many_attempts_they_make(rig, upstream):
    rig.apply(budgets=[{"key": "app", "requests_per_minute": 2}])
    upstream.scripts["small"] = error(500)
    assert [rig.call().status_code for _ in range(2)] == [200, 200]
    refused = rig.call()
    assert refusal(refused) == OVER_RATE and "2 requests a minute. It resets in" in refused.text
    assert 30 < int(refused.headers["retry-after"]) <= 60
    assert rig.call(key=rig.admin).is_success


def test_the_rate_limit_frees_up_as_its_minute_passes(rig, monkeypatch):
    rig.apply(budgets=[{"requests_per_minute": 1}])
    assert [call(rig).status_code for _ in range(2)] == [200, 429]
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 61)
    assert [call(rig).status_code for _ in range(2)] == [200, 429]


def test_a_refused_call_uses_no_rate_quota(rig, upstream):
    rig.apply(
        budgets=[{"key": "app", "requests_per_minute": 1}, {"daily_usd": 0.01, "requests_per_minute": 2}],
        policies=[{"name": "no", "when": {"task_class": "extraction"}, "block": "No."}],
    )
    other = {"task_class": "other"}
    refused = [rig.call("nobody"), rig.call("big", routing=other), rig.call(routing=MOVED)]
    assert [each.status_code for each in refused] == [404, 429, 403]
    assert [call(rig, routing=other).status_code for _ in range(3)] == [200, 429, 429]
    assert call(rig, routing=other, key=rig.admin).is_success


def test_a_budget_starts_afresh_when_it_resets(rig, monkeypatch):
    rig.apply(budgets=[{"daily_usd": ONE_CALL}])
    assert [call(rig).status_code for _ in range(2)] == [200, 429]
    rig.refresh()
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 86_400)
    assert call(rig).is_success
    assert limits.resets_at("month", date(2027, 12, 31)) == datetime(2028, 1, 1, tzinfo=UTC)


def test_the_classifier_is_not_paid_for_a_call_that_will_be_refused(rig, upstream):
    rig.apply(budgets=[{"daily_usd": 0.05}], routing={"classifier": {"model": "mid"}})
    assert (refusal(rig.call("big")), upstream.calls) == (OVER_BUDGET, [])


def test_of_two_output_limits_only_the_one_that_was_reserved_for_is_sent(rig, upstream):
    rig.apply(budgets=[{"daily_usd": 0.02}])
    assert rig.call("big", max_tokens=4000, max_completion_tokens=10).is_success
    assert upstream.calls[0]["max_tokens"] == 10
