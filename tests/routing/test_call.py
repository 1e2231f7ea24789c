import asyncio
from types import SimpleNamespace

import pytest

from models_registry.adapters.base import Endpoint
from models_registry.adapters.upstream import Upstream
from routing.execution.call import Call, LedgerUnavailable
from routing.execution.chat import Chat
from routing.ledger.record import Record
from routing.scoring.request import Request
from tests.support.scoring import NOW, ask, model, snapshot


def run(upstream, room_for_lines):
    lines = []

    def append(record):
        if len(lines) == room_for_lines:
            raise OSError("No space left on device")
        lines.append(record)

    async def call():
        field = snapshot([model("a")])
        chat = Chat.read({"model": "auto", "messages": [{"role": "user", "content": "Hello"}]}, 60)
        record = Record("id", NOW, 0, Request(), ask(field))
        sink = SimpleNamespace(hold=lambda: SimpleNamespace(append=append, release=lambda: None))
        async with Upstream() as client:
            endpoints = {"p": Endpoint("openai_compatible", upstream.url)}
            return await Call(record, chat, field.models, endpoints).run(client, sink, None)

    return asyncio.run(call())


def test_a_call_whose_intent_cannot_be_recorded_is_not_made(upstream):
    with pytest.raises(LedgerUnavailable):
        run(upstream, room_for_lines=0)
    assert upstream.calls == []


def test_an_answer_that_was_paid_for_is_delivered_though_the_disk_has_filled(upstream, caplog):
    assert b"Hello from a" in run(upstream, room_for_lines=1).ending
    assert "could not be recorded" in caplog.text
