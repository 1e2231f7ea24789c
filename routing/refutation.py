"""A better source's older passes do not stand once a lesser source has seen the model fall below the bar."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from models_registry.models import Score
from routing.options import ClassOptions, RoutingOptions
from routing.scoring.drift import Count, fell
from routing.scoring.evidence import LEAST_REFERENCE_TASKS, SHARE_OF_REFERENCE


def highest_bar(options: RoutingOptions, task_class: str, scores: Iterable[Score]) -> float:
    """The one that is set, or else the highest that a call could derive from the class's `scores`."""
    for bar in (options.classes.get(task_class, ClassOptions()).bar, options.default_bar):
        if bar is not None:
            return bar
    references = (score.quality for score in scores if score.tasks >= LEAST_REFERENCE_TASKS)
    return SHARE_OF_REFERENCE * max(references, default=0)


def with_refuted_held(
    counting: dict[tuple[str, str], Score], scores: Iterable[Score], options: RoutingOptions
) -> dict[tuple[str, str], Score]:
    """The hold is not stored, so that it follows the bar and any correction of the scores."""
    lesser: dict[tuple[str, str, str], list[Score]] = defaultdict(list)
    for score in sorted(scores, key=age):
        if (best := counting.get((score.task_class, score.family))) and best.source != score.source:
            lesser[score.task_class, score.family, score.source].append(score)
    for (task_class, family, _), history in lesser.items():
        best = counting[task_class, family]
        if fell_since(best, history) and history[-1].quality < bar_in(task_class, counting, options):
            best.hold = Score.Hold.OUTDATED
    return counting


def bar_in(task_class: str, counting: Mapping[tuple[str, str], Score], options: RoutingOptions) -> float:
    return highest_bar(options, task_class, (s for s in counting.values() if s.task_class == task_class))


def fell_since(best: Score, history: list[Score]) -> bool:
    """A low score alone proves nothing, because the other source's tasks may just be harder."""
    *earlier, newest = (score for score in history if score.suite_version == history[-1].suite_version)
    if not earlier or age(newest) < age(best):
        return False
    then = next((score for score in reversed(earlier) if age(score) < age(best)), earlier[0])
    return fell(count_of(then), count_of(newest))


def age(score: Score) -> tuple[date, int]:
    return score.measured_on, score.pk


def count_of(score: Score) -> Count:
    return Count(score.quality * score.tasks, score.tasks)
