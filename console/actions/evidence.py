"""The evidence file."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from django.utils import timezone
from pydantic import BeforeValidator, Field, field_validator

from benchmark.trends import flags
from console.accounts import changes
from console.actions import problems, uploads
from models_registry import names, priors
from models_registry.models import Model, Score
from models_registry.money import plain
from models_registry.prices import MAX_TOKENS
from routing.validation import Name, Share, Strict, SuiteVersion, TaskClassName, lower_case

IDENTITY = ("task_class", "family", "source", "suite_version", "measured_on", "run")
FIGURES = ("quality", "tasks", "tokens", "latency_ms_p95", "cost_per_success_usd", "measured_since")

MeanTokens = Annotated[float, Field(ge=0, le=MAX_TOKENS)]


class Tokens(Strict):
    input: MeanTokens = 0
    output: MeanTokens
    cached: MeanTokens = 0
    reasoning: MeanTokens = 0


class ScoreEntry(Strict):
    model: Annotated[Name, Field(max_length=200)]
    task_class: TaskClassName
    quality: Share
    tasks: int = Field(ge=1, le=10**9)
    tokens: Tokens
    latency_ms_p95: float | None = Field(None, ge=0)
    cost_per_success_usd: Decimal | None = Field(None, ge=0, lt=10**6)
    suite_version: SuiteVersion
    measured_on: date
    measured_since: date | None = None
    task_set: Annotated[Literal["standard", "own"], BeforeValidator(lower_case)] = "standard"

    @field_validator("measured_on")
    @classmethod
    def has_passed(cls, day: date) -> date:
        if day > timezone.now().date() + timedelta(1):  # somewhere it is tomorrow already
            raise ValueError("This date is in the future")
        return day


class EvidenceFile(Strict):
    scores: list[ScoreEntry]


def import_scores(actor: str, raw: bytes, published: bool) -> list[Score]:
    entries = uploads.from_json(raw, EvidenceFile).scores
    with changes.writing():
        known = set(Model.objects.values_list("family", flat=True))
        families = {name: name if name in known else family_of(name) for name in {e.model for e in entries}}
        scores: dict[tuple[object, ...], Score] = {}
        for index, entry in enumerate(entries):
            with problems.at(problems.place("scores", index)):
                score = score_from(entry, families[entry.model], published)
                if figures(scores.setdefault(identity(score), score)) != figures(score):
                    raise ValidationError(
                        "An earlier entry gives other figures for the same model, class and day."
                    )
        # A copy of a measured score would outrank it, and would not go stale with its tasks.
        measured = {label(score): figures(score) for score in Score.objects.filter(run__gt=0)}
        given = list(scores.values())
        scores = {key: score for key, score in scores.items() if measured.get(label(score)) != figures(score)}
        replaced = [score for score in Score.objects.all() if identity(score) in scores]
        Score.objects.bulk_create(
            scores.values(),
            update_conflicts=True,
            unique_fields=IDENTITY,
            update_fields=FIGURES,
            batch_size=500,
        )
        before, after = ({label(s): figures(s) for s in each} for each in (replaced, scores.values()))
        changes.record(actor, "imported", "evidence", before, after)
        for source, task_class in {(score.source, score.task_class) for score in scores.values()}:
            flags.review(source, task_class)
    return given


def family_of(name: str) -> str:
    model = names.row_named(name) or names.find(name)
    return model.family if model else priors.family(name)


def score_from(entry: ScoreEntry, family: str, published: bool) -> Score:
    if entry.measured_since and entry.measured_since > entry.measured_on:
        raise ValidationError({"measured_since": "It is after `measured_on`."})
    if published and entry.task_set == "own":
        raise ValidationError({"task_set": "Published figures cannot be scores on your own tasks."})
    score = Score(family=family, source=Score.Source.PUBLISHED if published else entry.task_set)
    for name, value in entry.model_dump(exclude={"model", "task_set"}).items():
        setattr(score, name, round(value, 12) if isinstance(value, Decimal) else value)
    return score


def identity(score: Score) -> tuple[object, ...]:
    return tuple(getattr(score, name) for name in IDENTITY)


def figures(score: Score) -> dict[str, Any]:
    values = {name: getattr(score, name) for name in FIGURES}
    return {name: plain(value) if isinstance(value, Decimal) else value for name, value in values.items()}


def label(score: Score) -> str:
    return f"{score}, suite {score.suite_version}, {score.measured_on}"


def export_scores(published: bool) -> dict[str, Any]:
    """Yours or the published ones, never both: the file does not say which a score is.

    Nor can it say that a score is outdated or unconfirmed, so those stay behind.
    """
    source = Score.Source.PUBLISHED
    scores = Score.objects.filter(source=source) if published else Score.objects.exclude(source=source)
    last_of_each_day = {
        label(score): score
        for score in scores.filter(hold="").order_by("task_class", "family", "measured_on", "pk")
    }
    return {"scores": [entry_for(score) for score in last_of_each_day.values()]}


def entry_for(score: Score) -> dict[str, Any]:
    entry = {
        "model": score.family,
        "task_class": score.task_class,
        **figures(score),
        "suite_version": score.suite_version,
        "measured_on": score.measured_on,
        "task_set": "own" if score.source == Score.Source.OWN else "standard",
    }
    if score.measured_since is None:
        del entry["measured_since"]
    return entry
