"""The task class in which a benchmark run could save most."""

import time
from collections import defaultdict
from math import inf
from typing import NamedTuple

from benchmark.runs.ordering import list_price
from models_registry.money import Pico
from routing.ledger import queries
from routing.ledger.queries import Period
from routing.scoring.evidence import bar_for
from routing.scoring.lineup import shortfall
from routing.scoring.pipeline import obstacles
from routing.scoring.request import Request
from routing.scoring.snapshot import Model, Snapshot

MOST_CLASSES = 10


class Prospect(NamedTuple):
    gain: Pico  # by list prices, had the model taken all the class's dearer calls in the period
    task_class: str
    model: str


def best(known: Snapshot, period: Period) -> Prospect | None:
    spend: dict[str, dict[str, Pico]] = defaultdict(dict)
    work = queries.grouped(period, "task_class", "provider", "model", measures=("cost",))
    for (name, provider, key), sums in work.items():
        if name and f"{provider}/{key}" in known.models:
            spend[name][f"{provider}/{key}"] = sums["cost"]
    prospects = []
    for name in sorted(spend, key=lambda name: -sum(spend[name].values()))[:MOST_CLASSES]:
        standings = standings_in(known, name)
        if cheapest := min(standings["open"], key=list_price, default=None):
            # What a proven model would already save is not a run's doing.
            low, high = list_price(cheapest), min(map(list_price, standings["proven"]), default=inf)
            paid = [(cost, list_price(known.models[each])) for each, cost in spend[name].items()]
            gain = sum(
                cost * (min(price, high) - low) / price for cost, price in paid if min(price, high) > low
            )
            prospects.append(Prospect(round(gain), name, cheapest.key))
    return max((each for each in prospects if each.gain), default=None)


def set_bar(known: Snapshot, task_class: str) -> float | None:
    return bar_for(known.settings, known.settings.of_class(task_class), None)


def standings_in(known: Snapshot, task_class: str) -> dict[str, list[Model]]:
    """The models that may take the class's calls: `proven`, `open` to a run, or `below_bar`."""
    now, bar, standings = time.time(), set_bar(known, task_class), defaultdict(list)
    for model_id, obstacle in obstacles(known, Request(task_class=task_class), now).items():
        model, verdict = known.models[model_id], "open"
        if score := known.fresh_score(task_class, model.family, now):
            verdict = (bar and shortfall(score, bar, None)) or "proven"
        if not obstacle:
            standings[verdict.replace("unproven", "open")].append(model)
    return standings
