import threading
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmark.models import Task
from console import keeper
from console.accounts.models import Change
from console.actions import captures
from console.fleet import briefing
from console.fleet.models import DetachedGateway
from routing.capture import erasing, store
from routing.ledger.models import Entry
from routing.models import Capture, CapturedCall
from tests.support.actions import apply
from tests.support.agents import captured, capturing
from tests.support.forms import submit
from tests.support.install import eventually
from tests.support.provider import CUT, DONE, chunk, error, stream
from tests.support.rows import provider

SUPPORT = {"agent": "support"}
SECRET = "Zanzibar-4471"
LOOK_UP = {"name": "look_up", "arguments": '{"order": 7}'}


@pytest.fixture
def capture(rig):
    capture = capturing()
    rig.refresh()
    return capture


def kept(rig):
    rig.refresh()
    return list(store.calls_of("support"))


def test_only_an_agent_that_is_switched_on_is_captured(rig):
    rig.call("big", routing=SUPPORT)
    capture = capturing()
    rig.refresh()
    rig.call("big")
    rig.call("big", routing={"agent": "other"})
    assert not rig.overheard

    reply = rig.call("big", SECRET, routing=SUPPORT | {"task_class": "chat", "env": "eu"}, temperature=0)
    capture.enabled = False
    (call,) = kept(rig)
    captures.save("test", capture)
    rig.refresh()
    rig.call("big", routing=SUPPORT)

    assert kept(rig) == [call]
    assert call.decision == reply.headers["x-pointsman-decision"]
    assert (call.model, call.task_class, call.key, call.env) == ("far/big", "chat", "app", "eu")
    assert (call.usage.input, call.usage.output, call.cost) == (100, 20, 1400 * 10**6)
    assert call.content.request == {"messages": [{"role": "user", "content": SECRET}], "temperature": 0}
    assert call.content.answer == {"role": "assistant", "content": "Hello from big"}


@pytest.mark.parametrize("streamed", [False, True])
def test_every_api_is_captured_in_one_form(rig, capture, streamed):
    schema, asked = {"type": "object"}, {"role": "user", "content": "Where is 7?"}
    shared = {"model": "big", "stream": streamed, "routing": SUPPORT}
    chat = [
        asked,
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": LOOK_UP}]},
        {"role": "tool", "tool_call_id": "c1", "content": "In Leeds"},
    ]
    messages = [
        asked,
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "look_up", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "In Leeds"}]},
    ]
    items = [
        asked,
        {"type": "function_call", "call_id": "c1", **LOOK_UP},
        {"type": "function_call_output", "call_id": "c1", "output": "In Leeds"},
    ]
    tool = {"name": "look_up", "parameters": schema}
    for path, body in {
        "chat/completions": {"messages": chat, "tools": [{"type": "function", "function": tool}]},
        "messages": {
            "messages": messages,
            "tools": [{"name": "look_up", "input_schema": schema}],
            "max_tokens": 9,
        },
        "responses": {"input": items, "tools": [{"type": "function", **tool}]},
    }.items():
        assert rig.post(f"/v1/{path}", shared | body).status_code == 200

    calls = kept(rig)
    assert len(calls) == 3
    assert len({call.conversation for call in calls}) == 1
    for content in (call.content for call in calls):
        assert [each["role"] for each in content.request["messages"]] == ["user", "assistant", "tool"]
        assert content.request["messages"][-1]["content"] == "In Leeds"
        assert content.request["tools"][0]["function"]["name"] == "look_up"
        assert (content.answer["content"], content.finish_reason) == ("Hello from big", "stop")


def test_a_streamed_tool_call_is_put_together(rig, capture, upstream):
    opening = {"index": 0, "id": "c1", "function": {"name": "look_up", "arguments": '{"order"'}}
    rest = {"index": 0, "function": {"arguments": ": 7}"}}
    upstream.scripts["big"] = stream(
        chunk(tool_calls=[opening]), chunk(tool_calls=[rest]), chunk("tool_calls"), DONE
    )
    rig.call("big", routing=SUPPORT, stream=True)
    assert kept(rig)[0].content.answer["tool_calls"] == [
        {"id": "c1", "type": "function", "function": LOOK_UP}
    ]


def test_failed_broken_and_cached_calls_are_left_out(rig, capture, upstream):
    rig.apply(routing={"cooldown_seconds": 0}, policies=[{"name": "cache", "cache": True}])
    upstream.scripts = {"big": error(500), "mid": stream(chunk(content="Half"), CUT)}
    for name in ("big", "mid", "small", "small"):
        rig.call(name, routing=SUPPORT, stream=True)
    assert [call.model for call in kept(rig)] == ["local/small"]


@pytest.mark.parametrize("by_id", [True, False])
def test_conversations_are_sampled_whole(rig, by_id):
    capturing(sample_percent=50)
    rig.refresh()
    for turn in range(2):
        for number in range(30):
            said = [{"role": "user", "content": f"Turn {turn}" if by_id else f"Opening {number}"}] * (
                turn + 1
            )
            rig.call(
                "big", messages=said, routing=SUPPORT | ({"conversation_id": str(number)} if by_id else {})
            )
    sizes = Counter(call.conversation for call in kept(rig))
    assert set(sizes.values()) == {2}
    assert 2 <= len(sizes) <= 28  # the salt is random; a fair coin is outside this once in 17 million times


def test_the_count_holds_and_lowering_it_deletes_the_oldest_conversations_whole(db):
    capture = capturing(max_calls=5)
    stored = [captured(conversation=name) for name in "aabbcd"]
    assert stored[-1] is None
    capture.max_calls = 4
    captures.save("test", capture)
    assert [call.conversation for call in store.calls_of("support")] == [*"bbc"]


def test_a_call_past_its_retention_is_unreadable_at_once_and_then_deleted(admin):
    old, young = captured(days_old=29), captured(days_old=1)
    CapturedCall.objects.filter(pk=old.pk).update(at=timezone.now() - timedelta(31))
    assert list(store.calls_of("support")) == [young]
    assert admin.get(f"/agents/calls/{old.pk}/").status_code == 404
    erasing.expire()
    assert list(CapturedCall.objects.all()) == [young]


@pytest.mark.parametrize("delete", [captures.clear, captures.remove])
def test_a_call_in_flight_does_not_outlive_a_deletion(rig, capture, upstream, delete):
    finish = threading.Event()
    upstream.scripts["big"] = stream(chunk(content="Slow"), finish, chunk("stop"), DONE)
    slow = rig.begin("big", routing=SUPPORT, stream=True)
    eventually(lambda: upstream.calls)
    rig.call("mid", routing=SUPPORT)  # answered, and waiting to be stored
    delete("test", capture)
    if delete is captures.remove:
        capturing()
    else:
        captures.save("test", capture)  # from a form that was opened before
    finish.set()
    slow.result(30)
    assert kept(rig) == []
    rig.call("mid", routing=SUPPORT)
    assert len(kept(rig)) == 1


def test_a_deleted_conversation_does_not_come_back_as_history(rig, capture, admin):
    for text in (SECRET, SECRET, "Another"):
        rig.call("big", text, routing=SUPPORT)
    admin.post(f"/agents/calls/{kept(rig)[0].pk}/delete/")
    rig.call("big", SECRET, routing=SUPPORT)
    assert [call.content.request["messages"][0]["content"] for call in kept(rig)] == ["Another"]
    change = Change.objects.first()
    assert (str(change), change.before) == ("deleted captured calls of the agent support", {"count": 2})


def test_the_text_is_only_on_the_pages_of_captured_calls(rig, capture, admin, tmp_path):
    rig.call("big", f"<b>{SECRET}", routing=SUPPORT)
    (call,) = kept(rig)
    for path in (f"/agents/captures/{capture.pk}/", f"/agents/calls/{call.pk}/"):
        assert f"&lt;b&gt;{SECRET}" in admin.get(path).text
    rows = [list(table.objects.values()) for table in (CapturedCall, Entry, Change)]
    spooled = [path.read_text() for path in (tmp_path / "spool").iterdir()]
    assert SECRET not in repr([rows, spooled, admin.get("/agents/").text, call.content])
    assert briefing.orders(DetachedGateway(name="eu")).controls.captures == {}


def test_a_call_that_cannot_be_stored_is_logged_without_its_text(rig, capture, monkeypatch, caplog):
    def fail(call):
        raise ValueError(call.chat.body)

    monkeypatch.setattr(keeper, "keep", fail)
    rig.call("big", SECRET, routing=SUPPORT)
    with closing(keeper.Keeper()) as thread:
        thread.offer(rig.overheard[0])
        thread.offer(rig.overheard[0])
    assert caplog.text.count("could not be captured (ValueError)") == 2
    assert SECRET not in caplog.text


def test_a_full_capture_is_not_asked_again_until_the_controls_change(rig, capture, monkeypatch):
    tried = []
    monkeypatch.setattr(keeper, "keep", tried.append)
    monkeypatch.setattr(store, "is_full", lambda agent: True)
    rig.call("big", routing=SUPPORT)
    rig.new_key("another")
    rig.call("big", routing=SUPPORT)
    first, later = rig.overheard
    with closing(keeper.Keeper()) as thread:
        for call in (first, first, later):
            thread.offer(call)
    assert tried == [first, later]


def test_a_call_sealed_with_another_key_says_so(admin, settings):
    call = captured()
    settings.ENCRYPTION_KEY = "A" * 43 + "="
    assert "cannot be read" in admin.get(f"/agents/calls/{call.pk}/promote/", follow=True).text
    assert admin.get(f"/agents/captures/{call.capture_id}/").status_code == 200


@pytest.mark.parametrize(
    "wrong", [{"agent": ""}, {"sample_percent": "nan"}, {"max_calls": 0}, {"retention_days": 9999}]
)
def test_bad_settings_are_refused(admin, wrong):
    assert 'class="error"' in submit(admin, "/agents/captures/new/?agent=support", **wrong).text
    assert not Capture.objects.exists()


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"content": "refund"}, "exact"),
        ({"content": '{"order": 7}'}, "json"),
        ({"content": "We are sorry. " * 20}, "rubric"),
        ({"tool_calls": [{"id": "c1", "function": LOOK_UP}]}, "tool_call"),
    ],
)
def test_an_operator_promotes_a_call_to_a_golden_task_that_outlives_it(sign_in, answer, kind):
    call, operator = captured(text=SECRET, answer=answer), sign_in("operator")
    url = f"/agents/calls/{call.pk}/promote/"
    cells = operator.get(url).context["form"].initial
    cells["request"] = cells["request"].replace("{", '{"tools": [{"type": "function"}],', 1)
    assert operator.post(url, cells).status_code == 302
    assert "Its golden task" in operator.get(f"/agents/calls/{call.pk}/").text
    captures.clear("test", call.capture)
    (task,) = Task.golden("support")
    assert (task.check_kind, task.spec.body()["messages"][0]["content"]) == (kind, SECRET)
    assert Task.objects.count() == 1
    assert SECRET not in repr(list(Change.objects.values()))


@pytest.mark.parametrize(("when", "promoted"), [({"key": "app"}, False), ({"agent": "support"}, True)])
def test_a_call_is_promoted_only_if_its_fences_hold_for_the_task(admin, when, promoted):
    apply(providers=[provider()], policies=[{"name": "at home", "when": when, "allow_providers": ["local"]}])
    call = captured()
    CapturedCall.objects.update(key="app")
    url = f"/agents/calls/{call.pk}/promote/"
    response = admin.post(url, admin.get(url).context["form"].initial)
    assert Task.objects.exists() == promoted == ("“at home” limits where" not in response.text)
