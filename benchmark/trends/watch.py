"""Which families are worth measuring again in which classes, and on what."""

import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from benchmark import suite
from benchmark.models import TaskSet
from benchmark.runs.ordering import USUAL_INPUT_TOKENS, classes_of, list_price, usual_baseline
from benchmark.runs.workspace import Workspace
from models_registry.models import Score
from models_registry.money import Pico
from models_registry.prices import Prices
from routing import snapshot
from routing.ledger.queries import requests_by_class
from routing.models import RoutingSettings
from routing.scoring.evidence import bar_for
from routing.scoring.lineup import shortfall
from routing.scoring.pipeline import obstacles
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, Request
from routing.scoring.snapshot import Model


class Subject(NamedTuple):
    """A family in a class."""

    members: list[Model]  # those that the fences allow, the cheapest first
    score: Score | None  # the one that the router reads
    stale_at: float
    verdict: str  # unmeasured, stale, no_bar, proven, or why it falls short

    @property
    def model(self) -> Model:
        return self.members[0]


class WatchedClass(NamedTuple):
    name: str
    task_set: str
    baseline: Model
    subjects: dict[str, Subject]  # by family

    def cost(self, family: str, prices: Prices) -> Pico:
        """Of a usual task."""
        score = self.subjects[family].score if family in self.subjects else None
        known = [each.score.tokens for each in self.subjects.values() if each.score]
        like = [score.tokens] if score else known
        tokens_in = fmean(each["input"] for each in known) if known else USUAL_INPUT_TOKENS
        tokens_out = fmean(e["output"] + e["reasoning"] for e in like) if like else DEFAULT_OUTPUT_TOKENS
        return prices.cost(round(tokens_in), round(tokens_out))


class Watch:
    """The classes that have calls or scores of your own, and tasks to measure on."""

    def __init__(self) -> None:
        self.workspace = Workspace()
        self.options = RoutingSettings.load().options
        self._counting, self._requests = snapshot.counting(self.options), requests_by_class()
        any_priced = any(model.prices for model in self.workspace.models.values())
        self.classes = {each.name: each for each in self._watched()} if any_priced else {}

    def subject(self, task_class: str, family: str) -> Subject | None:
        return self.classes[task_class].subjects.get(family) if task_class in self.classes else None

    def _watched(self) -> Iterator[WatchedClass]:
        sources = defaultdict(set)
        for (name, _), score in self._counting.items():
            sources[name].add(score.source)
        own = classes_of(TaskSet.OWN)
        for name in sorted({*own, *suite.CLASSES}):
            # A first score on own tasks voids the class's other scores, which is for a person to bring about.
            on_own = TaskSet.OWN in sources[name] or (name in own and not sources[name])
            has_tasks = name in (own if on_own else suite.CLASSES)
            if has_tasks and (self._requests[name] or sources[name] - {Score.Source.PUBLISHED}):
                baseline = usual_baseline(self.workspace, name, self._requests[name])
                task_set = TaskSet.OWN.value if on_own else TaskSet.STANDARD.value
                yield WatchedClass(name, task_set, baseline, self._subjects(name, baseline))

    def _subjects(self, task_class: str, baseline: Model) -> dict[str, Subject]:
        known, families = self.workspace.snapshot, defaultdict(list)
        for model_id, obstacle in obstacles(known, Request(task_class=task_class), time.time()).items():
            if not obstacle:
                families[known.models[model_id].family].append(known.models[model_id])
        of_class = known.settings.of_class(task_class)
        bar = bar_for(known.settings, of_class, self.workspace.fresh_score(task_class, baseline.family))
        subjects = {}
        for family, members in families.items():
            score = known.scores.get(task_class, {}).get(family)
            if score is None:
                verdict = "unmeasured"
            elif bar is not None and score.quality < bar and score.stale_at:
                verdict = "below_bar"
            elif score.stale_at <= time.time():
                verdict = "stale"
            else:
                verdict = (
                    "no_bar" if bar is None else shortfall(score, bar, of_class.max_latency_ms) or "proven"
                )
            row = self._counting.get((task_class, family))
            subjects[family] = Subject(
                sorted(members, key=list_price), row, score.stale_at if score else 0, verdict
            )
        return subjects
