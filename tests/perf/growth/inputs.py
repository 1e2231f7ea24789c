"""Seeded and varied inputs, of any size."""

import csv
import io
import json
import time
from random import Random

import django
from msgspec.structs import replace
from openpyxl import Workbook

from tests.support.rows import score

WORDS = "the invoice of March lists café items and two were returned unopened to Zürich 数量 №4 at $12.50"
CLASSES = ("extraction", "classification", "retrieval_qa", "coding", "summarising", "drafting")
CHECKS = (("exact", "INV-7"), ("numeric", "1234.5"), ("contains", "a | b"), ("json", '{"total": 12.5}'))
DAYS, BATCH = 28, 5000


def prose(dice, words):
    return " ".join(dice.choices(WORDS.split(), k=words))


def task_rows(count, task_class=None):
    dice = Random(count)
    yield "id", "task_class", "instruction", "material", "check", "expected"
    for number in range(count):
        name, material = task_class or dice.choice(CLASSES), prose(dice, dice.randrange(10, 90))
        yield f"t{number}", name, prose(dice, 8), material, *dice.choice(CHECKS)


def tasks_csv(count):
    text = io.StringIO()
    csv.writer(text).writerows(task_rows(count))
    return text.getvalue().encode()


def tasks_xlsx(count):
    book, saved = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in task_rows(count, "from_excel"):
        sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def catalogue(keys):
    dice = Random(len(keys))

    def entry():
        usd = dice.randrange(1, 5000) / 1e9
        prices = {"input_cost_per_token": usd, "output_cost_per_token": 4 * usd}
        if dice.random() < 0.2:
            prices["input_cost_per_token_above_200k_tokens"] = 2 * usd
        flags = {
            f"supports_{name}": dice.random() < 0.6 for name in ("vision", "function_calling", "reasoning")
        }
        return (
            {"litellm_provider": "openai", "max_input_tokens": 2 ** dice.randrange(13, 21)} | prices | flags
        )

    return json.dumps({key: entry() for key in keys}).encode()


def evidence(keys):
    dice = Random(len(keys))
    scores = [
        score(key, round(dice.uniform(0.6, 1), 3), dice.randrange(30, 2000), DAYS + 1, name)
        for key in keys
        for name in CLASSES
    ]
    return json.dumps({"scores": scores}).encode()


def conversation(api, turns):
    """A tool loop's history, as a caller of that API sends it."""
    dice, history = Random(turns), []
    for number in range(turns):
        call, said, arguments = f"call_{number}", prose(dice, 60), {"city": prose(dice, 2)}
        function = {"name": "weather", "arguments": json.dumps(arguments)}
        use = {"type": "tool_use", "id": call, "name": "weather", "input": arguments}
        history += [{"role": "user", "content": prose(dice, 20)}] + {
            "chat": [
                {"role": "assistant", "tool_calls": [{"id": call, "type": "function", "function": function}]},
                {"role": "tool", "tool_call_id": call, "content": said},
            ],
            "messages": [
                {"role": "assistant", "content": [use]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": said}]},
            ],
            "responses": [
                {"type": "function_call", "call_id": call, **function},
                {"type": "function_call_output", "call_id": call, "output": said},
            ],
        }[api]
    tool = {"name": "weather", "parameters": {"type": "object"}}
    return {
        "chat": {"messages": history, "tools": [{"type": "function", "function": tool}]},
        "messages": {
            "messages": history,
            "tools": [{"name": "weather", "input_schema": tool["parameters"]}],
            "max_tokens": 4000,
        },
        "responses": {"input": history, "tools": [tool | {"type": "function"}], "store": False},
    }[api]


def record_calls(count, agents):
    """In a process that has the install's home."""
    django.setup()
    from routing import snapshot
    from tests.support import traffic

    known, dice, step = snapshot.build(), Random(count), DAYS * 86_400 / count
    start = time.time() - count * step

    def call(number):
        made = traffic.record(known, dice, start + number * step)
        return replace(made, request=replace(made.request, agent=f"user-{dice.randrange(agents)}"))

    for first in range(0, count, BATCH):
        traffic.store([call(number) for number in range(first, min(first + BATCH, count))])
