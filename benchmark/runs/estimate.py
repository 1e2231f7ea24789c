"""What a run would cost and who would see its tasks, and whether it may start."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice

from benchmark.models import Run
from benchmark.planning import prove
from benchmark.runs.heat import Entrant, Heat
from benchmark.runs.order import Order
from benchmark.runs.report import outcomes
from benchmark.runs.survey import Survey
from models_registry.money import Pico, dollars
from models_registry.words import counted
from routing.scoring.sentences import REASONS

OBSTACLES = REASONS | {"no_judge": "would need a judge, and the judge may not be given them"}


@dataclass
class Estimate:
    order: Order
    cost: Pico = 0  # of every attempt that the plan might make
    attempts: int = 0
    least_cap: Pico | None = None  # that could prove something
    recipients: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # models, by provider
    notes: list[str] = field(default_factory=list)
    refusal: str = ""

    @property
    def most(self) -> Pico:
        return min(self.cost, self.order.cap)

    @property
    def providers(self) -> dict[str, list[str]]:
        return {provider: sorted(models) for provider, models in sorted(self.recipients.items())}

    @property
    def baselines(self) -> list[str]:
        return sorted(set(self.order.baselines.values()))

    def store(self, run: Run) -> None:
        """Whatever else its run needs before a worker may take it."""

    @property
    def sentence(self) -> str:
        cap, cost, attempts = dollars(self.order.cap), dollars(self.cost), counted(self.attempts, "attempt")
        if self.order.plan == "full":
            return f"About {cost} for {attempts}. The cap is {cap}."
        least = (
            ""
            if self.least_cap is None
            else f" A first proof takes a cap of {dollars(self.least_cap)} or more."
        )
        return f"It stops as soon as it can, within {cap}. All {attempts} would cost about {cost}.{least}"


def estimate(order: Order) -> Estimate:
    survey = Survey(order)
    result = Estimate(order, notes=obstacles(survey))
    contests = survey.contests()
    for name, heat in survey.heats.items():
        if order.plan == "full":
            for entrant in heat.entrants.values():
                add(result, heat, entrant, None)
        elif contest := contests.get(name):
            for contender in contest.contenders:
                add(result, heat, heat.entrant(contender.model), contender.left)
            if (baseline := heat.entrant(contest.baseline.model)) in survey.decisive(contest):
                add(result, heat, baseline, max(prove.tasks_to_bar(contest), len(baseline.owed())))
    if not any(entrant.items for heat in survey.heats.values() for entrant in heat.entrants.values()):
        result.refusal = " ".join(["No chosen model may be given any of these tasks.", *result.notes[:3]])
    elif order.plan == "full":
        result.refusal = full_refusal(result, survey)
    else:
        result.least_cap = prove.least_budget(list(contests.values()), survey.settings.confidence)
        result.refusal = prove_refusal(result, survey)
    return result


def add(result: Estimate, heat: Heat, entrant: Entrant, most: int | None) -> None:
    """With `most`, only so many of the tasks that it has not been measured on."""
    items = entrant.items if most is None else list(islice(entrant.unmeasured(), most))
    result.cost += heat.estimate(entrant, items)
    result.attempts += len(items)
    if items:
        result.recipients[entrant.model.provider].add(entrant.model.key)
    if heat.judge and any(item.judged for item in items):
        result.recipients[heat.judge.provider].add(f"{heat.judge.key} (as judge)")


def obstacles(survey: Survey) -> list[str]:
    blocked: Counter[tuple[str, str]] = Counter()
    stand_ins: dict[str, str] = {}
    for heat in survey.heats.values():
        for entrant in heat.entrants.values():
            blocked.update({(entrant.model.id, why): tasks for why, tasks in entrant.obstacles.items()})
        for model_id in survey.order.models:
            if model_id in survey.workspace.models and (other := heat.entrant(model_id).model.id) != model_id:
                stand_ins[model_id] = other
    return [
        *(
            f"{model} is not given {counted(tasks, 'task')}: it {OBSTACLES[why]}."
            for (model, why), tasks in blocked.items()
        ),
        *(
            f"{model} shares the score of {other}, which is in its family."
            for model, other in stand_ins.items()
        ),
    ]


def full_refusal(result: Estimate, survey: Survey) -> str:
    cap = result.order.cap
    if result.cost > cap:
        return f"The estimate, {dollars(result.cost)}, is above the cap of {dollars(cap)}."
    reservations = {
        entrant.model.id: heat.reservation(entrant, entrant.items[0])
        for heat in survey.heats.values()
        for entrant in heat.entrants.values()
        if entrant.items
    }
    too_dear = [
        f"The worst case of one call to {model}, {dollars(most)}, is above the cap, so it cannot be called."
        for model, most in reservations.items()
        if most > cap
    ]
    result.notes += too_dear
    return too_dear[0] if len(too_dear) == len(reservations) else ""


def prove_refusal(result: Estimate, survey: Survey) -> str:
    """Where something is proven already, the run may start, if only to renew the scores and say so."""
    contests, cap = list(survey.contests().values()), result.order.cap
    if prove.next_round(contests, cap, survey.settings.confidence):
        return ""
    if any(contest.incumbent(survey.settings.confidence) for contest in contests):
        return ""
    if result.least_cap is not None:
        least = dollars(result.least_cap)
        return f"A cap of {dollars(cap)} is too small to prove anything. That takes at least {least}."
    why = [f"{outcome.task_class}: {outcome.sentence}" for outcome in outcomes(survey)]
    return " ".join(["No cap could prove a cheaper model here.", *why[:2], "The full plan measures anyway."])
