"""Runs the product's planner on outcomes that are known in advance, and has its router choose."""

from decimal import Decimal
from math import inf
from operator import itemgetter
from statistics import fmean

from benchmark.planning.contest import Contest, Standing, Work, priced
from benchmark.planning.prove import next_round
from models_registry.prices import Prices, Rate
from routing.scoring import decide
from routing.scoring.bound import lower_bound
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS, Request
from routing.scoring.snapshot import Model, Score, Settings, Snapshot, TaskClass

TASKS = 1000
CONFIDENCE = Settings().confidence


class World:
    """For each class, prompts; for each prompt and model, the score, input tokens and output tokens."""

    def __init__(self, prices, prompts):
        self.prices, self.prompts = prices, prompts
        self.quality = self._each(fmean, lambda model, outcome: outcome[0])
        self.input_tokens = self._each(fmean, lambda model, outcome: outcome[1])
        self.cost = self._each(fmean, self.price)
        self.most_cost = self._each(max, self.price)
        self.caller = max(prices, key=lambda model: fmean(each[model] for each in self.quality.values()))

    def price(self, model, outcome):
        return self.prices[model].cost(*outcome[1:])

    def _each(self, summary, value):
        return {
            name: {model: summary([value(model, each[model]) for each in prompts]) for model in self.prices}
            for name, prompts in self.prompts.items()
        }

    def draw(self, name, rng):
        """Each model's outcomes on one sample of tasks."""
        prompts = rng.choices(self.prompts[name], k=TASKS)
        return {model: map(itemgetter(model), prompts) for model in self.prices}

    def judge(self, bars, choices):
        """The share of classes that go to a model no better than the bar, and the share of cost saved."""
        misses = [
            model != self.caller and self.quality[name][model] <= bars[name]
            for name, model in choices.items()
        ]
        spent = sum(self.cost[name][model] for name, model in choices.items())
        return fmean(misses), 1 - spent / sum(costs[self.caller] for costs in self.cost.values())


class Pool(World):
    """One class, `work`, with a dear model that always passes and cheap ones of the given qualities."""

    def __init__(self, qualities, rng):
        usd = {"dear": 10} | {f"cheap-{number}": rng.uniform(0.1, 1) for number in range(len(qualities))}
        prices = {
            model: Prices(Rate.per_million(Decimal(each), Decimal(each))) for model, each in usd.items()
        }
        truth = zip(prices, [1, *qualities], strict=True)
        super().__init__(prices, {"work": [{model: (quality, 500, 200) for model, quality in truth}]})

    def draw(self, name, rng):
        def outcomes(quality):
            return ((rng.random() < quality, 500, 200) for _ in range(TASKS))

        return {model: outcomes(quality) for model, quality in self.quality[name].items()}


def trial(world, bars, tasks, rng):
    """Judges the router's choices after a `prove` run whose cap would pay for `tasks` on every model."""
    outcomes = {name: world.draw(name, rng) for name in bars}
    budget = round(tasks * sum(sum(costs.values()) for costs in world.cost.values()))
    standings = {
        name: {model: Standing(model, world.prices[model], TASKS, most) for model, most in costs.items()}
        for name, costs in world.most_cost.items()
    }

    def contest(name):
        baseline = standings[name][world.caller]
        others = [each for each in standings[name].values() if each is not baseline]
        work = Work(round(world.input_tokens[name][world.caller]), DEFAULT_OUTPUT_TOKENS)
        return Contest(name, 1, bars[name], *priced(work, baseline, others, baseline))

    contests = {name: contest(name) for name in bars}
    while batches := next_round(list(contests.values()), budget, CONFIDENCE):
        for name, model, size in batches:
            standing = standings[name][model]
            for _ in range(size):
                if standing.reservation > budget:
                    break
                outcome = next(outcomes[name][model])
                budget -= world.price(model, outcome)
                standing.passes += outcome[0]
                standing.output_tokens += outcome[2]
                standing.tasks += 1
                standing.left -= 1
            contests[name] = contest(name)
    return world.judge(
        bars, {name: routed(world, name, bars[name], standings[name].values()) for name in bars}
    )


def routed(world, name, bar, standings):
    models = {f"p/{key}": Model(f"p/{key}", "p", key, key, prices) for key, prices in world.prices.items()}
    scores = {
        each.model: Score(
            each.share,
            lower_bound(each.passes, each.tasks, CONFIDENCE),
            each.tasks,
            inf,
            round(each.mean_output(0)),
        )
        for each in standings
        if each.tasks
    }
    settings = Settings("on", classes={name: TaskClass(bar)})
    snapshot = Snapshot(models, {model.key: model.id for model in models.values()}, settings, {name: scores})
    request = Request(
        world.caller, input_tokens=round(world.input_tokens[name][world.caller]), task_class=name
    )
    return decide(snapshot, request, 0).chosen.removeprefix("p/")
