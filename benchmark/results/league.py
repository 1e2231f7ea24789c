"""League tables: every source's newest score for each family, and what the router makes of it."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from django.utils import timezone

from benchmark.runs.ordering import usual_baseline
from benchmark.runs.workspace import Workspace
from models_registry.models import Score as ScoreRow
from models_registry.money import Pico, to_pico
from routing import snapshot
from routing.ledger import queries
from routing.models import RoutingSettings
from routing.scoring.bound import more_tasks_needed, upper_bound
from routing.scoring.decision import Decision
from routing.scoring.evidence import bar_for
from routing.scoring.field import GATES, MATCH_CHECKS
from routing.scoring.lineup import shortfall
from routing.scoring.pipeline import decide_in
from routing.scoring.policy import combine
from routing.scoring.request import Request
from routing.scoring.sentences import REASONS
from routing.scoring.snapshot import Model, Score

Source, Hold = ScoreRow.Source, ScoreRow.Hold


class Reported(NamedTuple):
    """Callers' verdicts on the last 30 days' answers."""

    reports: int
    passes: int
    bar: float | None

    @classmethod
    def of(cls, groups: list[queries.Sums], bar: float | None) -> Reported:
        return cls(sum(each["reports"] for each in groups), sum(each["passes"] for each in groups), bar)

    @property
    def rate(self) -> float | None:
        return self.passes / self.reports if self.reports else None

    @property
    def below_bar(self) -> bool:
        return self.rate is not None and self.bar is not None and self.rate < self.bar


@dataclass
class Row:
    stored: ScoreRow
    lower_bound: float
    upper_bound: float
    models: list[Model]  # the enabled ones of its family
    counts: bool  # it is the one that the router reads for its family
    verdict: str
    reported: Reported
    explanation: str = ""
    more_tasks: int | None = None
    picked: bool = False
    on_frontier: bool = False

    @property
    def age_days(self) -> int:
        return max((timezone.now().date() - (self.stored.measured_since or self.stored.measured_on)).days, 0)

    @property
    def cost_per_success(self) -> Pico | None:
        usd = self.stored.cost_per_success_usd
        return None if usd is None else to_pico(usd)

    @property
    def cost_per_task(self) -> Pico | None:
        """At today's prices, or else as it was measured."""
        tokens = self.stored.tokens
        used = round(tokens["input"]), round(tokens["output"] + tokens["reasoning"])
        measured = (
            None if self.cost_per_success is None else round(self.cost_per_success * self.stored.quality)
        )
        return min((model.prices.cost(*used) for model in self.models if model.prices), default=measured)


@dataclass
class Table:
    task_class: str
    bar: float | None
    baseline: str | None
    decision: Decision | None  # for a call that names the baseline, with the router on
    rows: list[Row]
    reported: Reported


class League:
    def __init__(self) -> None:
        self._options = RoutingSettings.load().options
        self._workspace, self._requests = Workspace(), queries.requests_by_class()
        self._verdicts = queries.verdicts()
        self._counting = snapshot.counting(self._options)
        self._families = defaultdict(list)
        for model in self._workspace.models.values():
            self._families[model.family].append(model)
        self._newest: dict[str, dict[object, ScoreRow]] = defaultdict(dict)
        for row in sorted(ScoreRow.relevant(), key=snapshot.precedence):
            self._newest[row.task_class][row.family, row.source, row.hold == Hold.UNCONFIRMED] = row

    @property
    def classes(self) -> list[str]:
        return sorted(self._newest)

    def tables(self, only: str | None = None) -> list[Table]:
        return [self.table(name) for name in self.classes if not only or name == only.lower()]

    def table(self, task_class: str) -> Table:
        stored = [  # the router's own copy may have a hold that is not stored
            self._counting[task_class, row.family] if self._counts(row) else row
            for row in self._newest.get(task_class, {}).values()
        ]
        settings = self._workspace.snapshot.settings
        baseline = self._baseline(task_class, self._requests[task_class])
        decision = self._decide(task_class, baseline, stored) if baseline else None
        reference = self._workspace.fresh_score(task_class, baseline.family) if baseline else None
        of_class = settings.of_class(task_class)
        bar = bar_for(settings, of_class, reference)
        rows = [self._row(each, bar, of_class.max_latency_ms, decision) for each in stored]
        dropped = {each.id: each.reason or "" for each in decision.candidates} if decision else {}
        for row in rows:
            row.explanation = self._explanation(row, dropped)
        mark_frontier([row for row in rows if row.counts and row.verdict != "stale"])
        explain_near_misses(rows)
        rows.sort(
            key=lambda row: (not row.counts, -row.stored.quality, row.cost_per_task or 0, row.stored.family)
        )
        reported = Reported.of(list(self._verdicts[task_class].values()), bar)
        return Table(task_class, bar, baseline.id if baseline else None, decision, rows, reported)

    def _baseline(self, task_class: str, requests: Counter[str]) -> Model | None:
        priced = any(model.prices for model in self._workspace.models.values())
        return usual_baseline(self._workspace, task_class, requests) if priced else None

    def _decide(self, task_class: str, baseline: Model, stored: list[ScoreRow]) -> Decision:
        sizes = [row.tokens["input"] for row in stored if self._counts(row)]
        request = Request(baseline.id, input_tokens=round(fmean(sizes or [0])), task_class=task_class)
        known = self._workspace.snapshot
        return decide_in("on", known, request, combine(known.policies, request), time.time())

    def _counts(self, row: ScoreRow) -> bool:
        return self._counting.get((row.task_class, row.family)) == row

    def _row(
        self, stored: ScoreRow, bar: float | None, max_latency: int | None, decision: Decision | None
    ) -> Row:
        score, confidence = snapshot.score_from(stored, self._options), self._options.confidence
        upper = upper_bound(stored.quality * stored.tasks, stored.tasks, confidence)
        models = self._families[stored.family]
        row = Row(
            stored,
            score.lower_bound,
            upper,
            models,
            self._counts(stored),
            verdict(stored, score, bar, max_latency),
            Reported.of(
                [self._verdicts[stored.task_class].get(model.id, Counter()) for model in models], bar
            ),
        )
        if row.verdict == "unproven" and bar is not None:
            row.more_tasks = more_tasks_needed(score.quality, score.tasks, bar, confidence)
        row.picked = row.counts and decision is not None and decision.chosen in {model.id for model in models}
        return row

    def _explanation(self, row: Row, dropped: dict[str, str]) -> str:
        """Why it is not used, where the verdict does not say it all."""
        stored = row.stored
        if stored.hold == Hold.UNCONFIRMED:
            return "A person must confirm a sample of the judge's grades."
        if not row.counts:
            if stored.source == Source.PUBLISHED and not self._options.use_published:
                return "Published figures are switched off."
            other = self._counting.get((stored.task_class, stored.family))
            own = other is None or other.source == Source.OWN
            return (
                "Only scores on your own tasks count in this class." if own else "Your own run comes first."
            )
        if row.verdict == "stale":
            return (
                "Its tasks have changed, or a newer run disagrees."
                if stored.hold
                else "It is too old, or from an old suite."
            )
        if not row.models:
            return "No model of this family is enabled."
        reasons = [dropped[name] for name in sorted(model.id for model in row.models) if name in dropped]
        if reasons and all(reason in (*MATCH_CHECKS, *GATES, "dearer_than_named") for reason in reasons):
            return f"It {REASONS[reasons[0]]}."
        return f"About {row.more_tasks:,} more tasks would settle it." if row.more_tasks else ""


def verdict(stored: ScoreRow, score: Score, bar: float | None, max_latency: int | None) -> str:
    if stored.hold == Hold.UNCONFIRMED:
        return "unconfirmed"
    if time.time() >= score.stale_at:
        return "stale"
    return "no_bar" if bar is None else shortfall(score, bar, max_latency) or "proven"


def explain_near_misses(rows: list[Row]) -> None:
    picked = next((row.cost_per_task for row in rows if row.picked), None) or 0
    for row in rows:
        if row.verdict == "proven" and not row.explanation and (row.cost_per_task or 0) < picked:
            row.explanation = "It costs more than the pick once its failures are escalated."


def mark_frontier(rows: list[Row]) -> None:
    """Those that no other beats in both cost and quality."""
    best = -1.0
    priced = [row for row in rows if row.cost_per_task is not None]
    for row in sorted(priced, key=lambda row: (row.cost_per_task, -row.stored.quality)):
        row.on_frontier = row.stored.quality > best
        best = max(best, row.stored.quality)
