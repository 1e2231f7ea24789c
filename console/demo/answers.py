"""What a simulated model says. It knows each task's right and wrong answer, and picks one by its skill."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain, cycle, islice
from random import Random
from typing import Any, NamedTuple

from benchmark import suite
from benchmark.grading import judge
from benchmark.grading.answers import Answer
from benchmark.suite.classification.tickets import support_queue
from benchmark.suite.example import Example, Level
from benchmark.tasks.spec import TaskSpec
from console.demo.cast import TOYS
from models_registry.adapters.base import ChatBody
from routing.execution import classifier
from routing.execution.continuity import digest

OWN_CLASS, OWN_TASKS = "ticket_triage", 120
SLOW_TO_MAKE = ("coding", "long_context")
QUICK_TO_MAKE = (OWN_CLASS, *(name for name in suite.CLASSES if name not in SLOW_TO_MAKE))
SHARE_MALFORMED = 0.5  # of wrong answers, where JSON was asked for
VERDICT = {"reason": "A simulated judge passes whatever has the right facts.", "verdict": "pass"}
STOCK_REPLY = (
    "This is {model}, a simulated model, so it has not understood your prompt. The rest is real: the call "
    "went through the gateway, met its policies and budgets, and is in the ledger with its cost.\n\n"
    "Name toy-large with the task class extraction, and the router moves the call to the cheapest model "
    "that is proven for that work. With the class drafting it stays, because nothing is proven there yet."
)


class Known(NamedTuple):
    task: TaskSpec
    example: Example


def own_tasks() -> Iterator[tuple[TaskSpec, Example]]:
    for number, level in enumerate(islice(cycle(Level), OWN_TASKS), 1):
        made = support_queue(Random(f"{OWN_CLASS}/{number}"), level)
        prompt = {"instruction": made.instruction, "material": made.material, "max_output_tokens": 100}
        yield TaskSpec(id=f"ticket-{number:03}", task_class=OWN_CLASS, check=made.check, **prompt), made


@cache
def answer_key(task_class: str) -> dict[str, Known]:
    """By the digest of each task's messages."""
    examples = own_tasks() if task_class == OWN_CLASS else suite.examples(task_class)
    return {digest(task.body()["messages"]): Known(task, example) for task, example in examples}


@cache
def classes_by_excerpt() -> dict[str, str]:
    known = chain(*(answer_key(name).values() for name in QUICK_TO_MAKE))
    return {
        classifier.excerpt(str(task.body()["messages"][-1]["content"])): task.task_class for task, _ in known
    }


def answer(request: ChatBody) -> Answer:
    model, messages = request["model"], request["messages"]
    if messages[0].get("content") == judge.BRIEF:
        return Answer(json.dumps(VERDICT))
    if label := label_for(messages[-1].get("content")):
        return Answer(label)
    maybe_a_run = "max_tokens" in request and not request.get("stream")
    asked = digest(messages)
    for task_class in QUICK_TO_MAKE + (SLOW_TO_MAKE if maybe_a_run else ()):
        if known := answer_key(task_class).get(asked):
            return attempt(model, known, wants_json="response_format" in request)
    return Answer(STOCK_REPLY.format(model=model))


def label_for(said: Any) -> str | None:
    """If it is the classifier's question."""
    match str(said).split("\n"):
        case ["The request:", request, "Its label:"]:
            return classes_by_excerpt().get(json.loads(request)["message"], "unknown")
    return None


def attempt(model: str, known: Known, wants_json: bool) -> Answer:
    """A model always gives a task the same answer."""
    toy, luck = TOYS[model], Random(f"{model}/{known.task.id}")
    if luck.random() < toy.skill_in.get(known.task.task_class, toy.skill):
        return as_answer(known.example.right)
    wrong = as_answer(known.example.wrong)
    return Answer(wrong.text[:-2]) if wants_json and luck.random() < SHARE_MALFORMED else wrong


def as_answer(given: str | Answer) -> Answer:
    return Answer(given) if isinstance(given, str) else given
