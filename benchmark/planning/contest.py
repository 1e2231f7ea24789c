"""What the planner knows: for each task class, a bar and the models that might be proven to meet it."""

from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple

from models_registry.money import Pico
from models_registry.prices import Prices
from routing.scoring.bound import proves
from routing.scoring.evidence import with_escalations


class Standing(Struct):
    """What has been measured of one model on one class."""

    model: str
    prices: Prices
    left: int = 0  # the tasks that it may still be given
    reservation: Pico = 0  # the most that one of them is reserved at
    passes: float = 0
    tasks: int = 0
    output_tokens: float = 0  # over all of its tasks

    @property
    def share(self) -> float:
        return self.passes / self.tasks

    def mean_output(self, otherwise: float) -> float:
        return self.output_tokens / self.tasks if self.tasks else otherwise


class Work(Struct):
    """The mean task of a class."""

    input_tokens: int
    output_tokens: int  # a guess, for as long as no model has been measured
    judging: Pico = 0


class Contender(Standing, kw_only=True):
    call_cost: Pico
    task_cost: Pico  # of measuring one more, its judge included
    baseline_cost: Pico  # of the same call on the baseline
    escalation_cost: Pico

    def expected_cost(self, quality: float) -> Pico:
        return with_escalations(self.call_cost, quality, self.escalation_cost)

    def would_win(self, quality: float, incumbent: Contender | None = None) -> bool:
        """Whether the router would move the baseline's calls here, once that quality was proven."""
        expected = self.expected_cost(quality)
        return expected < self.baseline_cost and (
            incumbent is None or expected < incumbent.expected_cost(incumbent.share)
        )

    def saving(self, incumbent: Contender | None = None) -> Pico:
        """On each call, against the model that would take it otherwise."""
        return (incumbent.call_cost if incumbent else self.baseline_cost) - self.call_cost

    def is_proven(self, bar: float, confidence: float) -> bool:
        return self.tasks > 0 and proves(self.passes, self.tasks, bar, confidence)

    def affordable(self, budget: Pico) -> int:
        """How many more tasks a budget pays for. The last must still fit at its reserved cost."""
        spare = budget - self.reservation
        if spare < 0:
            return 0
        return min(self.left, 1 + spare // self.task_cost) if self.task_cost else self.left


class Contest(Struct):
    task_class: str
    calls: int  # how much traffic a saving here would apply to
    bar: float | None  # None until the baseline has been measured on enough tasks to derive it
    baseline: Contender
    contenders: list[Contender]

    def incumbent(self, confidence: float) -> Contender | None:
        """The proven model that the router would move the baseline's calls to."""
        proven = [
            each
            for each in self.contenders
            if self.bar is not None and each.is_proven(self.bar, confidence) and each.would_win(each.share)
        ]
        return min(proven, key=lambda each: each.expected_cost(each.share), default=None)


def priced(
    work: Work, baseline: Standing, others: list[Standing], target: Standing
) -> tuple[Contender, list[Contender]]:
    """As the router prices them: a model with no results is given the tokens of the one beside it."""
    known = [each.mean_output(0) for each in (baseline, *others) if each.tasks]
    usual = fmean(known) if known else work.output_tokens

    def contender(each: Standing) -> Contender:
        call, on_baseline, on_target = (
            model.prices.cost(work.input_tokens, round(model.mean_output(each.mean_output(usual))))
            for model in (each, baseline, target)
        )
        return Contender(
            *astuple(each),
            call_cost=call,
            task_cost=call + work.judging,
            baseline_cost=on_baseline,
            escalation_cost=on_target,
        )

    return contender(baseline), [contender(each) for each in others]
