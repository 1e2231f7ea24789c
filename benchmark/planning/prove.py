"""Buys, round by round, the small batches with the best chance of proof × saving ÷ cost."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import erfc, pi, sin, sqrt
from typing import NamedTuple

from benchmark.planning.belief import Beliefs, angle
from benchmark.planning.contest import Contender, Contest
from models_registry.money import Pico
from routing.scoring.bound import passes_needed
from routing.scoring.evidence import LEAST_REFERENCE_TASKS

# Results are looked at when a model has had this many tasks: each step is a quarter more than the last.
STEPS = sorted({4 * round(1.25**power) for power in range(70)})
LEAST_CHANCE = 0.02
PAID_BEFORE_GIVING_UP = 0.4  # the share of its tasks that a failed attempt at proof takes
NEARLY_AS_GOOD = 0.5
PRICING_TASKS = 8  # show what a model's answers really cost, before a whole bar is bought
GUESSED_BAR = 0.8
UNLIMITED = 2**62


class Batch(NamedTuple):
    task_class: str
    model: str
    tasks: int


class Prospect(NamedTuple):
    """An attempt to prove one model within so many more tasks."""

    worth: float  # the saving to be expected for each unit spent
    tasks: int
    contender: Contender


def next_round(contests: list[Contest], budget: Pico, confidence: float) -> list[Batch]:
    """At most one batch for each class. It is empty when nothing is left that is worth buying."""
    doubts = [
        step(contest, winner, budget)
        for contest in contests
        if (winner := possible_fluke(contest, confidence)) and winner.affordable(budget)
    ]
    if doubts:
        return doubts
    beliefs = Beliefs(contests)
    bids = [
        (contest.calls * best.worth, contest, best.contender)
        for contest in contests
        if (best := max(prospects(contest, beliefs, budget, confidence), key=worth, default=None))
    ]
    if not bids:
        return []
    most, first, _ = max(bids, key=lambda bid: bid[0])
    if first.bar is None:  # half of a bar is worth nothing, so it is bought whole, and alone
        tasks = tasks_to_bar(first) if first.baseline.tasks else min(tasks_to_bar(first), PRICING_TASKS)
        return [Batch(first.task_class, first.baseline.model, tasks)]
    return [
        step(contest, contender, budget)
        for bid, contest, contender in bids
        if bid >= NEARLY_AS_GOOD * most and contest.bar is not None
    ]


def possible_fluke(contest: Contest, confidence: float) -> Contender | None:
    """The winner, if it needs more tasks because every rival was another chance of a lucky proof.

    The k-th model to be tested as far is held to 1/k² of the allowed error, so that the errors of any
    number of them have a bounded sum.
    """
    winner = contest.incumbent(confidence)
    if winner is None or contest.bar is None or confidence == 0:
        return None
    tested = sum(min(each.tasks / winner.tasks, 1) for each in contest.contenders)
    return None if winner.is_proven(contest.bar, 1 - (1 - confidence) / tested**2) else winner


def prospects(contest: Contest, beliefs: Beliefs, budget: Pico, confidence: float) -> Iterator[Prospect]:
    """Each way to prove a cheaper model than the present one that has a chance within the budget."""
    if contest.baseline.affordable(budget) < tasks_to_bar(contest):
        return
    cost_of_bar = tasks_to_bar(contest) * contest.baseline.task_cost
    bar = GUESSED_BAR if contest.bar is None else contest.bar
    incumbent = contest.incumbent(confidence)
    for contender in contest.contenders:
        saving = contender.saving(incumbent)
        if saving <= 0 or (contest.bar is not None and contender.is_proven(bar, confidence)):
            continue
        mean, variance = beliefs.about(contender, bar)
        for more in horizons(contender, budget - cost_of_bar):
            needed = passes_needed(contender.tasks + more, bar, confidence)
            if needed - contender.passes > more:
                continue
            share = max(needed - contender.passes - 0.5, 0) / more
            chance = erfc((angle(share) - mean) / sqrt(2 * (variance + 1 / (4 * more)))) / 2
            quality = max(needed / (contender.tasks + more), sin(min(mean, pi / 2)) ** 2)
            if chance >= LEAST_CHANCE and contender.would_win(quality if contender.tasks else 1, incumbent):
                paid = more * (chance + (1 - chance) * PAID_BEFORE_GIVING_UP)
                yield Prospect(
                    chance * saving / (cost_of_bar + paid * max(contender.task_cost, 1)), more, contender
                )


def worth(prospect: Prospect) -> float:
    return prospect.worth


def horizons(contender: Contender, budget: Pico) -> list[int]:
    """The numbers of further tasks to weigh: every other step, and all that can be had."""
    most = contender.affordable(budget)
    steps = STEPS[bisect_right(STEPS, contender.tasks) : bisect_left(STEPS, contender.tasks + most) : 2]
    return [*(total - contender.tasks for total in steps), most] if most else []


def tasks_to_bar(contest: Contest) -> int:
    return 0 if contest.bar is not None else max(LEAST_REFERENCE_TASKS - contest.baseline.tasks, 1)


def step(contest: Contest, contender: Contender, budget: Pico) -> Batch:
    to_next_step = STEPS[bisect_right(STEPS, contender.tasks)] - contender.tasks
    return Batch(contest.task_class, contender.model, min(to_next_step, contender.affordable(budget)))


def least_budget(contests: list[Contest], confidence: float) -> Pico | None:
    """The least that could prove something, to within a tenth. None if no budget could."""
    budgets = [0, *(round(1.1**power) for power in range(450))]
    enough = bisect_left(budgets, True, key=lambda budget: bool(next_round(contests, budget, confidence)))
    return budgets[enough] if enough < len(budgets) else None
