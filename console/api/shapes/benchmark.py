from datetime import date, datetime
from typing import Annotated, TypedDict

from benchmark.results.review import State
from benchmark.runs.order import Plan
from console.api.shapes.base import Usd, about


class Reported(TypedDict):
    reported_pass_rate: Annotated[float | None, about("By callers' verdicts in the last 30 days.")]
    reports: Annotated[int, about("How many verdicts that is.")]
    reported_below_bar: bool


class LeagueRow(Reported):
    """One source's newest score for a model family."""

    model: Annotated[str, about("The family.")]
    models: Annotated[list[str], about("Its enabled models, as `provider/key`.")]
    source: Annotated[str, about("`own`, `standard` or `published`.")]
    verdict: Annotated[
        str, about("What the router makes of it, such as `proven`, `unproven` or `below_bar`.")
    ]
    explanation: Annotated[str, about("The verdict in words.")]
    counts: Annotated[bool, about("The router reads this score for the family.")]
    picked: Annotated[bool, about("The router would pick it.")]
    quality: Annotated[float, about("The share of tasks that it passed.")]
    lower_bound: Annotated[float, about("On its quality. This is what must reach the bar.")]
    upper_bound: float
    tasks: int
    more_tasks: Annotated[int | None, about("About how many more would settle an unproven model.")]
    cost_per_success_usd: Annotated[Usd | None, about("As it was measured.")]
    cost_per_task_usd: Annotated[Usd | None, about("At today's prices, or else as it was measured.")]
    on_frontier: Annotated[bool, about("No other model is both cheaper and better.")]
    latency_ms_p95: float | None
    tokens: Annotated[dict[str, float], about("A task's mean `input`, `output`, `cached` and `reasoning`.")]
    suite_version: str
    measured_on: date
    age_days: Annotated[int, about("Of its oldest result.")]


class LeagueTable(Reported):
    task_class: str
    bar: Annotated[float | None, about("The quality that a model must prove.")]
    baseline: Annotated[str | None, about("The model to beat.")]
    picked: Annotated[str | None, about("What the router would choose for a call that names the baseline.")]
    sentence: Annotated[str | None, about("Why.")]
    rows: list[LeagueRow]


class OpenQuestion(TypedDict):
    """A cheaper model that may yet be proven, and about what it would take."""

    model: str
    more_tasks: int
    cost_usd: Usd


class ClassOutcome(TypedDict):
    task_class: str
    baseline: Annotated[str, about("The model to beat.")]
    sentence: str
    bar: float | None
    proven: Annotated[str | None, about("The model that the run proved.")]
    open: list[OpenQuestion]


class Review(TypedDict):
    """A person's check of a sample of the judge's grades."""

    task_class: str
    state: State
    sample: int
    reviewed: int
    agreement: Annotated[float | None, about("The share of reviewed grades that stood.")]


class Run(TypedDict):
    id: int
    status: str
    plan: Plan
    tasks: Annotated[str, about("`own` or `standard`.")]
    models: list[str]
    judge: str | None
    cap_usd: Usd
    spent_usd: Usd
    calls: Annotated[int, about("With retries and the judge's.")]
    started_at: datetime
    why: Annotated[list[str], about("The reasons for a run that started by itself.")]
    ended_at: datetime | None
    notes: Annotated[list[str], about("What went wrong.")]
    classes: list[ClassOutcome]
    reviews: list[Review]


class Benchmark(TypedDict):
    suite_version: Annotated[str, about("Of the standard suite.")]
    classes: list[LeagueTable]
    runs: Annotated[list[Run], about("The latest ten.")]
