"""When a run's results add to a model's older ones, and when they replace them."""

from routing.scoring.bound import proves
from routing.scoring.drift import FEW_TASKS, Count, fell

CONFIDENCE = 0.95
NEARLY_ALL = 0.9  # a few unanswered tasks must not keep a renewed score as old as it was


def replaces(older: Count, newer: Count, bar: float, asked_again: bool) -> bool:
    """`prove` only adds tasks to an unproven score, and looks often, so less than a refutation is noise."""
    if not older.tasks:
        return False
    if older.share >= bar > newer.share and proves(
        newer.tasks - newer.passes, newer.tasks, 1 - bar, CONFIDENCE
    ):
        return True
    below_bar = newer.tasks >= FEW_TASKS and newer.share < min(bar, older.share)
    return asked_again and (below_bar or newer.tasks >= NEARLY_ALL * older.tasks or fell(older, newer))
