"""An agent's recorded work, judges of known taste, and replays of the one before the other."""

import json
import time
from decimal import Decimal

from benchmark.replay.ordering import estimate_for
from benchmark.replay.report import reports_of
from console.actions import runs
from models_registry.prices import Usage
from routing.capture import store
from routing.capture.call import Captured, Content
from routing.ledger.record import new_id
from routing.models import Capture
from tests.support.bench import finish, says


def asking(number):
    return {"messages": [{"role": "user", "content": f"What is {number} + 1?"}]}


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}


def record(request, answer, conversation, **caller):
    """A call that the agent made to the dear model."""
    Capture.objects.get_or_create(agent="support")
    message = {"role": "assistant", **({"content": answer} if isinstance(answer, str) else answer)}
    now = time.time()
    facts = new_id(now), "support", now, str(conversation), "sums", "local/dear", Usage(100, 20), 1400 * 10**6
    return store.keep(Captured(*facts, Content(request, message), **caller))


def record_sums(count, answer=lambda number: str(number + 1), **caller):
    return [record(asking(number), answer(number), number, **caller) for number in range(count)]


def prefers(merit):
    """A judge that likes the answer of higher merit."""

    def reply(body):
        case = json.loads(body["messages"][-1]["content"])
        a, b = merit(case["answer_a"]), merit(case["answer_b"])
        return says(json.dumps({"reason": "So it seems.", "better": "tie" if a == b else "ab"[b > a]}))

    return reply


def planned(models=("cheap",), cap=5, **options):
    return estimate_for("support", Decimal(str(cap)), models, **options)


def start(*arguments, **options):
    return runs.start("test", planned(*arguments, **options))


def reports(run):
    run.refresh_from_db()
    return reports_of(run.replay)


def replay(*arguments, **options):
    return reports(finish(start(*arguments, **options)))
