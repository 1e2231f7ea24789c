"""What a backtest counts. Batches of calls are tallied apart, and then added up."""

from typing import NamedTuple

from msgspec import Struct

from models_registry.money import Pico


class Fate(NamedTuple):
    """What becomes of a call under the saved state and under the draft. A blank model is a refusal."""

    before: str
    after: str
    task_class: str = ""
    reason: str = ""  # these two explain the refusal, if only one of the two refuses
    sentence: str = ""


class Sums(Struct):
    calls: int = 0
    example: str = ""  # the latest decision's ID
    hits: int = 0
    unpriced: int = 0
    cost_before: Pico = 0
    cost_after: Pico = 0
    scored: int = 0  # calls whose model has a score on both sides
    quality_before: float = 0
    quality_after: float = 0

    def add(self, other: Sums) -> None:
        self.calls += other.calls
        self.example = max(self.example, other.example)
        self.hits += other.hits
        self.unpriced += other.unpriced
        self.cost_before += other.cost_before
        self.cost_after += other.cost_after
        self.scored += other.scored
        self.quality_before += other.quality_before
        self.quality_after += other.quality_after

    @property
    def priced(self) -> int:
        return self.calls - self.unpriced

    @property
    def unscored(self) -> int:
        return self.calls - self.scored

    @property
    def cost_change(self) -> Pico:
        return self.cost_after - self.cost_before

    @property
    def mean_before(self) -> float | None:
        return self.quality_before / self.scored if self.scored else None

    @property
    def mean_after(self) -> float | None:
        return self.quality_after / self.scored if self.scored else None

    @property
    def quality_change(self) -> float | None:
        return (self.quality_after - self.quality_before) / self.scored if self.scored else None


Tally = dict[Fate, Sums]
