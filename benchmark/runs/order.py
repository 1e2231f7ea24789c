"""What a run is asked to do. Runs store this, so new fields need defaults."""

from typing import Literal

from msgspec import Struct

from models_registry.money import Pico

Plan = Literal["prove", "full", "replay"]
MOST_USD = 1_000_000


class Order(Struct, frozen=True):
    """Models are named by ID. They are fixed at the start, so one that is enabled later gets no task."""

    cap: Pico
    plan: Plan
    task_set: str
    baselines: dict[str, str]  # for each task class in the run, the model to beat
    models: list[str]
    judge: str | None = None
    limit: int | None = None  # on the tasks of each class, or on a replay's conversations
    agent: str | None = None  # whose work a replay takes
    recorded: str | None = None  # the model that a replay compares with

    @property
    def everyone(self) -> set[str]:
        return {*self.models, *self.baselines.values(), *filter(None, [self.judge, self.recorded])}
