"""Every score that a family has had in a class."""

from collections import defaultdict
from dataclasses import dataclass, field

from benchmark.trends.models import Flag
from models_registry.models import Score
from models_registry.money import Pico, to_pico
from routing.models import RoutingSettings
from routing.scoring.bound import lower_bound, upper_bound


@dataclass
class Point:
    score: Score
    confidence: float
    flags: list[Flag] = field(default_factory=list)

    @property
    def lower_bound(self) -> float:
        return lower_bound(self.score.quality * self.score.tasks, self.score.tasks, self.confidence)

    @property
    def upper_bound(self) -> float:
        return upper_bound(self.score.quality * self.score.tasks, self.score.tasks, self.confidence)

    @property
    def cost_per_success(self) -> Pico | None:
        usd = self.score.cost_per_success_usd
        return None if usd is None else to_pico(usd)


def classes() -> list[str]:
    return sorted(Score.relevant().values_list("task_class", flat=True).distinct())


def points(**only: str) -> list[Point]:
    """By class and family, the oldest first."""
    flags = defaultdict(list)
    for flag in Flag.objects.filter(**only, withdrawn=False):
        flags[measurement(flag)].append(flag)
    confidence = RoutingSettings.load().options.confidence
    scores = Score.relevant().filter(**only).order_by("task_class", "family", "measured_on", "pk")
    return [Point(score, confidence, flags[measurement(score)]) for score in scores]


def measurement(row: Score | Flag) -> tuple[object, ...]:
    return row.task_class, row.family, row.source, row.suite_version, row.measured_on, row.run
