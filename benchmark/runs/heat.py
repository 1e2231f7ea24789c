"""One class's part in a run: its tasks, the models that may take them, and how they stand."""

from collections import Counter, deque
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Q

from benchmark.grading import judge
from benchmark.models import Task
from benchmark.results.tally import Tally, tallies
from benchmark.runs.limits import output_limit
from benchmark.runs.order import Order
from benchmark.runs.workspace import Shape, Workspace
from models_registry.money import Pico
from routing.execution.attempt import worst_case
from routing.scoring.snapshot import Model

JUDGE_BRIEF_TOKENS = 350  # with a usual rubric
VERDICT_TOKENS = 70
BYTES_PER_TOKEN = 5
MOST_SHARE_UNJUDGED = 0.05


class Item(NamedTuple):
    """A task without its text."""

    pk: int
    fingerprint: str
    size: int
    attachments: int
    answer_tokens: int
    judged: bool
    shape: Shape

    @property
    def for_judge(self) -> Shape:
        tokens = self.shape.input_tokens + self.answer_tokens + JUDGE_BRIEF_TOKENS
        needs = self.shape.needs & {"vision"}
        return self.shape._replace(needs=needs, input_tokens=tokens, output_limit=judge.OUTPUT_TOKENS)


def items_of(task_set: str, task_class: str, limit: int | None) -> list[Item]:
    """In order of fingerprint, which is a random order that never changes. Repeats are left out."""
    own = ("pk", "fingerprint", "size", "attachments", "answer_tokens", "judged")
    tasks = Task.of(task_set).filter(task_class=task_class).order_by("fingerprint", "-agent", "pk")
    items: dict[str, Item] = {}
    for *fields, agent, needs, tokens, most in tasks.values_list(
        *own, "agent", "needs", "input_tokens", "output_limit"
    ):
        item = Item._make([*fields, Shape(task_class, agent, frozenset(needs.split()), tokens, most)])
        items.setdefault(item.fingerprint, item)
        if len(items) == limit:
            break
    return list(items.values())


class Entrant:
    def __init__(self, model: Model, items: list[Item], obstacles: Counter[str], tally: Tally) -> None:
        self.model = model
        self.items = items  # those that it may be given
        self.obstacles = obstacles  # why it may not be given the others
        self.tally = tally
        self.tried: set[str] = set()  # in this run
        self.set_aside = False

    def untried(self) -> list[Item]:
        return [] if self.set_aside else [item for item in self.items if item.fingerprint not in self.tried]

    def unmeasured(self) -> deque[Item]:
        """In the order in which `prove` takes them, with the edited tasks that its tally lacks first."""
        while self._queue and (self.set_aside or self._queue[0].fingerprint in self.tried):
            self._queue.popleft()
        return self._queue

    @cached_property
    def _queue(self) -> deque[Item]:
        items = [item for item in self.untried() if item.fingerprint not in self.tally.results]
        return deque(sorted(items, key=lambda item: item.fingerprint not in self.tally.owed))

    def owed(self) -> list[Item]:
        return list(takewhile(lambda item: item.fingerprint in self.tally.owed, self.unmeasured()))

    @property
    def reasons(self) -> bool:
        return self.tally.mean("reasoning_tokens") > 0


class Heat:
    def __init__(self, task_class: str, order: Order, workspace: Workspace, fresh: Q) -> None:
        self.task_class, self.order, self.workspace, self._fresh = task_class, order, workspace, fresh
        self.items = items_of(order.task_set, task_class, order.limit)
        self.judge = workspace.models.get(order.judge or "")
        self.tallies = tallies(order.task_set, task_class, fresh)
        self.entrants = self._one_for_each_family([name for name in order.models if name in workspace.models])
        baseline = workspace.models.get(order.baselines[task_class])
        self.baseline = (self.entrants.get(baseline.family) or self._enter(baseline)) if baseline else None

    @property
    def everyone(self) -> set[Entrant]:
        return {*self.entrants.values(), *filter(None, [self.baseline])}

    def entrant(self, model_id: str) -> Entrant:
        """The one that stands for this model's family. One that is not in the run is given no tasks."""
        model = self.workspace.models[model_id]
        found = next((each for each in self.everyone if each.model.family == model.family), None)
        return found or Entrant(model, [], Counter(), self.tallies[model.family])

    def _one_for_each_family(self, model_ids: list[str]) -> dict[str, Entrant]:
        """A family shares its score, so the member that may take most tasks, at least cost, stands for it."""
        entrants = [self._enter(self.workspace.models[name]) for name in model_ids]
        best: dict[str, Entrant] = {}
        for each in sorted(entrants, key=lambda each: (-len(each.items), self.estimate(each, each.items))):
            best.setdefault(each.model.family, each)
        return best

    def _enter(self, model: Model) -> Entrant:
        found = [self._obstacle(model, item) for item in self.items]
        obstacles = Counter(filter(None, found))
        items = [item for item, obstacle in zip(self.items, found, strict=True) if not obstacle]
        if obstacles["no_judge"] > MOST_SHARE_UNJUDGED * len(items):  # the rest would be no fair sample
            obstacles["no_judge"] += len(items)
            items = []
        return Entrant(model, items, obstacles, self.tallies[model.family])

    def _obstacle(self, model: Model, item: Item) -> str | None:
        if obstacle := self.workspace.obstacle(model.id, item.shape):
            return obstacle
        return (
            "no_judge"
            if item.judged and self.workspace.obstacle(self.order.judge or "", item.for_judge)
            else None
        )

    def recount(self, entrant: Entrant) -> None:
        family = entrant.model.family
        entrant.tally = tallies(self.order.task_set, self.task_class, self._fresh, Q(family=family))[family]

    def estimate(self, entrant: Entrant, items: list[Item]) -> Pico:
        """Answers are taken to be as long as its earlier ones, or else as the expected answers suggest."""
        prices, tally = entrant.model.prices, entrant.tally
        if prices is None or not items:
            return 0
        usual = round(tally.mean("output_tokens"))
        answers = sum(prices.cost(item.shape.input_tokens, usual or item.answer_tokens) for item in items)
        return answers + self.judging(items)

    def judging(self, items: list[Item]) -> Pico:
        if not (self.judge and self.judge.prices):
            return 0
        prices = self.judge.prices
        return sum(prices.cost(item.for_judge.input_tokens, VERDICT_TOKENS) for item in items if item.judged)

    def reservation(self, entrant: Entrant, item: Item) -> Pico:
        """About the most that one attempt holds of the cap."""
        most = worst(entrant.model, item, item.shape, item.size, entrant.reasons)
        if item.judged and self.judge:
            size = item.size + BYTES_PER_TOKEN * (item.answer_tokens + JUDGE_BRIEF_TOKENS)
            most += worst(self.judge, item, item.for_judge, size, reasons=False)
        return most


def worst(model: Model, item: Item, shape: Shape, size: int, reasons: bool) -> Pico:
    assert model.prices is not None, "a model without a price is given no task"
    limit = output_limit(model, shape.input_tokens, shape.output_limit, reasons)
    return worst_case(model, model.prices, size, item.attachments, limit)
