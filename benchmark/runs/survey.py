"""A run's heats as the planner sees them, under the router's present settings and scores."""

from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace
from packaging.version import Version

from benchmark.models import TaskSet
from benchmark.planning.contest import Contest, Standing, Work, priced
from benchmark.results.scores import fresh
from benchmark.runs.heat import Entrant, Heat
from benchmark.runs.order import Order
from benchmark.runs.workspace import Workspace
from benchmark.suite import VERSION
from models_registry.models import Score as ScoreRow
from routing import snapshot
from routing.ledger.queries import requests_by_class
from routing.models import RoutingSettings
from routing.scoring.evidence import LEAST_REFERENCE_TASKS, bar_for
from routing.scoring.lineup import shortfall
from routing.scoring.snapshot import Score, TaskClass

LEAST_TIMED_PASSES = 10


class Survey:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.workspace = Workspace(order.everyone)
        self.settings = self.workspace.snapshot.settings
        recent = fresh()
        heats = (Heat(task_class, order, self.workspace, recent) for task_class in order.baselines)
        self.heats = {heat.task_class: heat for heat in heats if heat.items}
        self._work = {name: work_of(heat) for name, heat in self.heats.items()}
        self._calls = {name: requests.total() for name, requests in requests_by_class().items()}
        options = RoutingSettings.load().options
        self._counting = snapshot.counting(options)
        self._old_suite = Version(VERSION) < Version(options.min_suite_version or "0")

    def contests(self) -> dict[str, Contest]:
        """For the classes where a proof would move calls, and whose baseline is still enabled."""
        return {
            name: self.contest(heat)
            for name, heat in self.heats.items()
            if not self.why_not_routed(name) and heat.baseline and heat.baseline.model.prices
        }

    def decisive(self, contest: Contest) -> list[Entrant]:
        """Those whose scores the class's routing rests on."""
        heat, winner = self.heats[contest.task_class], contest.incumbent(self.settings.confidence)
        sets_the_bar = bar_for(self.settings, self._settings_of(heat), None) is None
        return [heat.entrant(each.model) for each in (winner, sets_the_bar and contest.baseline) if each]

    def _settings_of(self, heat: Heat) -> TaskClass:
        return self.settings.of_class(heat.task_class)

    def why_not_routed(self, task_class: str) -> str:
        """Why this run's scores could not move the class's calls, if they could not."""
        if self._old_suite:
            return f"Runs give scores of version {VERSION}, which `min_suite_version` rules out."
        if self.order.task_set != TaskSet.OWN and any(
            name == task_class and row.source == TaskSet.OWN for (name, _), row in self._counting.items()
        ):
            return "Only scores on your own tasks route in this class, so the suite's are for comparison."
        return ""

    def contest(self, heat: Heat) -> Contest:
        assert heat.baseline is not None
        name, of_class = heat.task_class, self._settings_of(heat)
        imported = self._imported(heat, heat.baseline)
        baseline = standing(
            heat, heat.baseline, imported if imported and imported.tasks >= LEAST_REFERENCE_TASKS else None
        )
        # A family is measured through its cheapest member, but the calls to beat are those to this one.
        named = self.workspace.models[self.order.baselines[name]]
        reference = Score(baseline.share, 0, baseline.tasks, 0, 0) if baseline.tasks else None
        bar = bar_for(self.settings, of_class, reference)
        others = [
            standing(heat, entrant, self._settled(heat, entrant, bar))
            for entrant in heat.entrants.values()
            if entrant is not heat.baseline
            and entrant.items
            and not too_slow(entrant, of_class.max_latency_ms)
        ]
        others += self._proven_bystanders(heat, bar, of_class.max_latency_ms)
        baseline = replace(baseline, prices=named.prices or baseline.prices)
        target = baseline
        if (model := self.workspace.models.get(of_class.escalate_to or "")) and model.prices:
            known = (each for each in (baseline, *others) if each.model == model.id)
            target = next(known, Standing(model.id, model.prices))
        return Contest(
            name, self._calls.get(name, 0) + 1, bar, *priced(self._work[name], baseline, others, target)
        )

    def _proven_bystanders(
        self, heat: Heat, bar: float | None, max_latency: int | None
    ) -> Iterator[Standing]:
        """A model that the run leaves out may be the one to beat."""
        taking_part = {entrant.model.family for entrant in heat.everyone}
        for model in self.workspace.models.values():
            score = None if model.family in taking_part else self._score(heat, model.family)
            proven = score and bar is not None and not shortfall(score, bar, max_latency)
            if proven and not self.workspace.obstacle(model.id, heat.items[0].shape):
                yield standing(heat, heat.entrant(model.id), score)

    def _score(self, heat: Heat, family: str) -> Score | None:
        """The fresh score that the router reads, unless this run's scores would void it."""
        row = self._counting.get((heat.task_class, family))
        if row is None or (self.order.task_set == TaskSet.OWN and row.source != TaskSet.OWN):
            return None
        return self.workspace.fresh_score(heat.task_class, family)

    def _imported(self, heat: Heat, entrant: Entrant) -> Score | None:
        score = self._score(heat, entrant.model.family)
        return score if score and not self._counting[heat.task_class, entrant.model.family].run else None

    def _settled(self, heat: Heat, entrant: Entrant, bar: float | None) -> Score | None:
        """An imported score that a few new results should not replace: a proof, or your own refutation."""
        score = self._imported(heat, entrant)
        if score is None or bar is None:
            return None
        published = self._counting[heat.task_class, entrant.model.family].source == ScoreRow.Source.PUBLISHED
        reason = shortfall(score, bar, None)
        return score if reason is None or (reason == "below_bar" and not published) else None


def work_of(heat: Heat) -> Work:
    return Work(
        round(fmean(item.shape.input_tokens for item in heat.items)),
        round(fmean(item.answer_tokens for item in heat.items)),
        heat.judging(heat.items) // len(heat.items),
    )


def standing(heat: Heat, entrant: Entrant, imported: Score | None) -> Standing:
    model, tally = entrant.model, entrant.tally
    assert model.prices is not None, "a model without a price is given no task"
    if imported:
        passes, tasks = imported.quality * imported.tasks, imported.tasks
        return Standing(model.id, model.prices, 0, 0, passes, tasks, imported.output_tokens * tasks)
    items = entrant.unmeasured()
    reservation = heat.reservation(entrant, items[0]) if items else 0
    output = tally.mean("output_tokens") * tally.tasks
    return Standing(model.id, model.prices, len(items), reservation, tally.passes, tally.tasks, output)


def too_slow(entrant: Entrant, max_latency_ms: int | None) -> bool:
    tally = entrant.tally
    if max_latency_ms is None or tally.passes < LEAST_TIMED_PASSES:
        return False
    return (tally.latency_ms_p95 or 0) > max_latency_ms
