"""The made-up applications, and the calls that they make in a day."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from console.demo.answers import OWN_CLASS, Known, answer_key
from console.demo.workspace import USUAL_MODEL
from models_registry.adapters.base import ChatBody

HOUR = 3600
BUSYNESS_BY_HOUR = (1, 1, 1, 1, 1, 2, 3, 5, 8, 10, 10, 9, 7, 9, 10, 9, 8, 6, 4, 3, 2, 2, 1, 1)
UNFAMILIAR = "Think of a name for our internal newsletter, number {}."


class App(NamedTuple):
    key: str
    agent: str
    work: str | None  # the class of the tasks that it sends
    calls_a_day: int
    model: str = USUAL_MODEL
    env: str = "prod"
    names_its_class: bool = True
    wants_json: bool = False
    checks_answers: bool = False  # it reports some outcomes, and asks again after a failure
    variety: int | None = None  # how many different things it asks


APPS = (
    App("invoice-pipeline", "invoices", "extraction", 34, wants_json=True),
    App("invoice-pipeline", "invoices", "extraction", 1, env="ci"),
    App("helpdesk", "triage", OWN_CLASS, 24, checks_answers=True),
    App("helpdesk", "faq", "retrieval_qa", 22, "default", variety=18),
    App("ops-assistant", "dispatcher", "tool_use", 12),
    App("ops-assistant", "expenses", "classification", 10, "auto", checks_answers=True),
    App("back-office", "digest", "summarising", 5, "toy-classic"),
    App("back-office", "letters", "drafting", 6),
    App("scripts", "", "extraction", 6, names_its_class=False),
    App("scripts", "", None, 6),
)


class Planned(NamedTuple):
    at: float
    app: App
    body: ChatBody
    known: Known | None


def plan_day(rng: Random, midnight: float, busyness: float) -> Iterator[Planned]:
    for app in APPS:
        count = round(app.calls_a_day * busyness * rng.uniform(0.8, 1.2))
        for hour in rng.choices(range(24), BUSYNESS_BY_HOUR, k=count):
            yield plan(rng, app, midnight + (hour + rng.random()) * HOUR)


def plan(rng: Random, app: App, at: float) -> Planned:
    known = rng.choice(list(answer_key(app.work).values())[: app.variety]) if app.work else None
    unfamiliar = {"messages": [{"role": "user", "content": UNFAMILIAR.format(rng.randrange(1000))}]}
    hints = {"agent": app.agent, "env": app.env, "task_class": app.names_its_class and app.work}
    body = (known.task.body() if known else unfamiliar) | {
        "model": app.model,
        "routing": {name: hint for name, hint in hints.items() if hint},
    }
    if app.wants_json:
        body["response_format"] = {"type": "json_object"}
    return Planned(at, app, body, known)
