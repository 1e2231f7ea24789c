from datetime import date
from typing import Annotated, TypedDict

from console.api.shapes.base import Usd, about


class Measured(TypedDict):
    task_class: str
    model: Annotated[str, about("The family.")]
    source: Annotated[str, about("`own`, `standard` or `published`.")]
    suite_version: str
    measured_on: date
    run: Annotated[int | None, about("Null for an imported score.")]
    tasks: int


class Measurement(Measured):
    """A score, whether or not a newer one has followed it."""

    measured_since: Annotated[date | None, about("The day of its oldest result, if that is an earlier one.")]
    quality: float
    lower_bound: float
    upper_bound: float
    latency_ms_p95: float | None
    cost_per_success_usd: Annotated[Usd | None, about("As it was measured.")]
    hold: Annotated[str | None, about("`unconfirmed` or `outdated`.")]
    flags: Annotated[list[str], about("`worse` and `slower`, where it was so beyond noise.")]


class OpenFlag(Measured):
    kind: Annotated[str, about("`worse` or `slower`.")]
    measure: Annotated[str, about("`quality`, or the latency's `median` or `p95` in milliseconds.")]
    before: float
    after: float
    text: str


class History(TypedDict):
    scores: Annotated[list[Measurement], about("By class and family, the oldest first.")]
    flags: Annotated[list[OpenFlag], about("On enabled models that have not recovered, unless dismissed.")]
