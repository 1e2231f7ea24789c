"""The models, fences and providers that a run must obey, as they are at one moment."""

import time
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from models_registry.models import Provider, Revision
from models_registry.money import Pico
from routing import snapshot
from routing.scoring.pipeline import obstacles
from routing.scoring.policy import combine
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, Request
from routing.scoring.snapshot import Model, Score

REMEMBERED_SHAPES = 20_000


class Shape(NamedTuple):
    """All that Match and the fences look at in a call."""

    task_class: str
    agent: str
    needs: frozenset[str]
    input_tokens: int
    output_limit: int | None
    # Of a captured call. A task has no caller, and asks for no model, not even `auto`.
    key: str = ""
    env: str = ""
    requested: str = ""

    def request(self) -> Request:
        return Request(
            model=self.requested,
            needs=self.needs,
            input_tokens=self.input_tokens,
            output_tokens=self.output_limit or DEFAULT_OUTPUT_TOKENS,
            output_limited=True,
            task_class=self.task_class or None,
            agent=self.agent or None,
            key=self.key,
            env=self.env or None,
        )


class Workspace:
    def __init__(self, only: set[str] | None = None) -> None:
        """With `only`, it applies the fences to just those and the models with scores, which is quicker."""
        self.revision = Revision.current()
        self.snapshot = snapshot.build()
        scored = {*families for families in self.snapshot.scores.values()}
        weighed = {
            name: model
            for name, model in self.models.items()
            if only is None or name in only or model.family in scored
        }
        self._fenced = replace(self.snapshot, models=weighed)
        providers = list(Provider.objects.all())
        self.endpoints = {provider.name: provider.endpoint() for provider in providers}
        self.concurrency = {provider.name: provider.run_concurrency for provider in providers}
        self._obstacles = lru_cache(REMEMBERED_SHAPES)(self._find_obstacles)

    @property
    def models(self) -> dict[str, Model]:
        return self.snapshot.models

    def fresh_score(self, task_class: str, family: str) -> Score | None:
        return self.snapshot.fresh_score(task_class, family, time.time())

    def obstacle(self, model_id: str, shape: Shape) -> str | None:
        return self._obstacles(shape).get(model_id, "not_enabled")

    def cost_cap(self, shape: Shape) -> Pico | None:
        return combine(self.snapshot.policies, shape.request()).max_cost

    def _find_obstacles(self, shape: Shape) -> dict[str, str | None]:
        return obstacles(self._fenced, shape.request(), time.time())
