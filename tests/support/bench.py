"""Tasks with known answers, models of known quality, and runs of the one on the other."""

import json
import re
from dataclasses import replace
from decimal import Decimal

from benchmark.runs import lifecycle
from benchmark.runs.estimate import estimate
from benchmark.runs.ordering import order_for
from console.actions import routing, runs, tasks
from console.gateway.controls import Key
from tests.support.provider import answer, completion


def sums(count, task_class="sums", start=0, **fields):
    return [
        {
            "id": str(number),
            "task_class": task_class,
            "instruction": f"What is {number} + 1?",
            "check": {"kind": "exact", "expected": str(number + 1)},
        }
        | fields
        for number in range(start, start + count)
    ]


def number_in(body):
    return int(re.search(r"What is (\d+)", str(body["messages"]))[1])


def says(text, **fields):
    return answer(completion(content=text, **fields))


def pupil(percent=100, seconds=0):
    """It knows the same sums every time: so many of each hundred."""

    def reply(body):
        number = number_in(body)
        said = says(str(number + 1) if number * 37 % 100 < percent else "No idea")
        return replace(said, parts=[seconds, *said.parts])

    return reply


def judge(passes=lambda case: True):
    def reply(body):
        verdict = "pass" if passes(json.loads(body["messages"][-1]["content"])) else "fail"
        return says(json.dumps({"reason": "So it seems.", "verdict": verdict}))

    return reply


def import_tasks(entries, **defaults):
    preview = tasks.preview(json.dumps(entries).encode(), **defaults)
    tasks.import_tasks("test", preview)
    return preview


def planned(cap=1, **options):
    return estimate(order_for(Decimal(str(cap)), **options))


def start(cap=1, **options):
    return runs.start("test", planned(cap, **options))


def finish(run):
    lifecycle.execute(run.pk)
    run.refresh_from_db()
    return run


def run_to_end(cap=1, **options):
    return finish(start(cap, **options))


def decision_for(model, task_class="sums"):
    body = {"model": model, "messages": [{"role": "user", "content": "Hello"}]}
    return routing.check(json.dumps(body).encode(), {"task_class": task_class}, Key("", False)).decision


def reason_for(model_id, named="dear"):
    return next(row.reason for row in decision_for(named).candidates if row.id == model_id)
