from datetime import date, timedelta
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render

from console.accounts.models import ApiKey
from console.accounts.roles import READERS
from console.actions import attention
from console.actions.routing import current_snapshot
from console.pages.access import Visit, allow
from console.pages.decisions import behind
from console.pages.flow import public_url
from models_registry.models import Provider
from routing.ledger import queries
from routing.ledger.queries import Period, Sums

MOST_CLASSES = 10


class Step(NamedTuple):
    done: bool
    title: str
    text: str
    page: str


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    period = Period.of()
    classes, totals = queries.breakdown(period, "task_class"), queries.totals(period)
    named = sorted(((name, sums) for name, sums in classes.items() if name), key=lambda row: -row[1]["cost"])
    steps = checklist(period, f"{public_url(request)}/v1")
    context = {
        "totals": totals,
        "calls": behind(period),
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "attention": attention.items(period, classes),
        "classes": [(name, sums, behind(period, task_class=name)) for name, sums in named[:MOST_CLASSES]],
        "days": columns(period),
    }
    return render(request, "overview.html", context)


def checklist(period: Period, gateway: str) -> list[Step]:
    """Nothing, once the router has been on and has chosen a model for a task class."""
    modes = queries.breakdown(period.ever, "mode", ("decisions", "routed"))
    if modes.get("on", Sums())["routed"]:
        classes = queries.breakdown(period.ever, "task_class", ("decisions", "routed"))
        if any(name and sums["routed"] for name, sums in classes.items()):
            return []
    known = current_snapshot()
    measured = bool(known.scored_classes())
    return [
        Step(
            Provider.objects.exists(),
            "Connect a provider",
            "A hosted one, or a server of your own.",
            "providers",
        ),
        Step(
            bool(known.models),
            "Enable models",
            "Discover them, and switch on those that may get calls.",
            "models",
        ),
        Step(bool(ApiKey.callers()), "Create an API key", "One for each app.", "keys"),
        Step(
            bool(modes),
            "Send a first call",
            f"Point your SDK at {gateway}, and give it the key.",
            "developer",
        ),
        Step(
            measured, "Measure your models", "A capped run proves which cheaper ones are good enough.", "runs"
        ),
        Step(
            known.settings.mode == "on",
            "Switch the router on",
            "Shadow first shows what it would save.",
            "routing",
        ),
        Step(
            False,
            "Send a call with a task class",
            "It goes to the cheapest model proven for it. Apps send the class as a hint.",
            "playground",
        ),
    ]


class Column(NamedTuple):
    day: date
    sums: Sums
    url: str
    spend: float  # this and the saving, as percentages of the tallest column
    saving: float

    @property
    def height(self) -> float:
        return self.spend + self.saving


def columns(period: Period) -> list[Column]:
    """Drawn as SVG, so that the home page need not wait for Plotly."""
    days = queries.by_day(period, "cost", "saving")
    tallest = max((sums["cost"] + max(sums["saving"], 0) for sums in days.values()), default=0) or 1
    return [
        Column(
            day,
            days[day],
            behind(Period(day, day)),
            100 * days[day]["cost"] / tallest,
            100 * max(days[day]["saving"], 0) / tallest,
        )
        for day in (period.since + timedelta(number) for number in range(period.days))
    ]
