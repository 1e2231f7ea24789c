"""The models, fences and providers that a run must obey, as they are at one moment."""

import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from models_registry.models import Provider, Revision
from routing import snapshot
from routing.scoring.pipeline import obstacles
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, Request
from routing.scoring.snapshot import Model

REMEMBERED_SHAPES = 20_000


class Shape(NamedTuple):
    """All that Match and the fences look at in a call."""

    task_class: str
    agent: str
    needs: frozenset[str]
    input_tokens: int
    output_limit: int | None


class Workspace:
    def __init__(self, only: Iterable[str] | None = None) -> None:
        """With `only`, it leaves the other models out, and so is quick however many are enabled."""
        self.revision = Revision.current()
        self.snapshot = snapshot.build()
        if only is not None:
            models = {name: self.snapshot.models[name] for name in only if name in self.snapshot.models}
            self._fenced = replace(self.snapshot, models=models)
        else:
            self._fenced = self.snapshot
        providers = list(Provider.objects.all())
        self.endpoints = {provider.name: provider.endpoint() for provider in providers}
        self.concurrency = {provider.name: provider.run_concurrency for provider in providers}
        self._obstacles = lru_cache(REMEMBERED_SHAPES)(self._find_obstacles)

    @property
    def models(self) -> dict[str, Model]:
        return self.snapshot.models

    def obstacle(self, model_id: str, shape: Shape) -> str | None:
        return self._obstacles(shape).get(model_id, "not_enabled")

    def _find_obstacles(self, shape: Shape) -> dict[str, str | None]:
        request = Request(
            needs=shape.needs,
            input_tokens=shape.input_tokens,
            output_tokens=shape.output_limit or DEFAULT_OUTPUT_TOKENS,
            output_limited=True,
            task_class=shape.task_class,
            agent=shape.agent or None,
        )
        return obstacles(self._fenced, request, time.time())
