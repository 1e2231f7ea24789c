"""What a run has proven, what is still open, and about what it would cost to settle."""

from msgspec import Struct
from msgspec.structs import replace

from benchmark.planning import prove
from benchmark.planning.belief import Beliefs
from benchmark.planning.contest import Contender, Contest
from benchmark.results.tally import Tally
from benchmark.runs.survey import Survey
from models_registry.money import Pico, dollars
from models_registry.words import counted
from routing.scoring.bound import more_tasks_needed
from routing.scoring.decision import key_of
from routing.scoring.evidence import LEAST_REFERENCE_TASKS
from routing.scoring.sentences import percent

MOST_WORTH_ADDING = 1000


class Open(Struct):
    """A cheaper model that may yet be proven."""

    model: str
    more_tasks: int
    cost: Pico
    sentence: str


class Outcome(Struct):
    """Runs store this, so new fields need defaults."""

    task_class: str
    baseline: str
    sentence: str
    bar: float | None = None
    proven: str | None = None
    open: list[Open] = []


def outcomes(survey: Survey) -> list[Outcome]:
    contests = survey.contests()
    beliefs = Beliefs(contests.values())
    return [
        outcome(contests[name], beliefs, survey)
        if name in contests
        else Outcome(name, baseline, survey.why_not_routed(name) or "Its tasks or its baseline are gone.")
        for name, baseline in survey.order.baselines.items()
    ]


def outcome(contest: Contest, beliefs: Beliefs, survey: Survey) -> Outcome:
    confidence, baseline = survey.settings.confidence, key_of(contest.baseline.model)
    result = Outcome(contest.task_class, contest.baseline.model, "", contest.bar)
    winner = contest.incumbent(confidence)
    if winner is None and not any(each.saving() > 0 for each in contest.contenders):
        result.sentence = f"No model that may take these tasks is cheaper than the baseline, {baseline}."
    elif contest.bar is None:
        result.sentence = without_bar(contest)
    else:
        result.open = still_open(contest, contest.bar, beliefs, confidence)
        result.sentence = (
            f"No model cheaper than {baseline} is proven to meet the {percent(contest.bar)} bar."
        )
        if winner:
            result.proven = winner.model
            result.sentence = (
                f"{key_of(winner.model)} is proven to meet the {percent(contest.bar)} bar: it passed "
                f"{percent(winner.share)} of {counted(winner.tasks, 'task')}, and a call costs about "
                f"{percent(winner.saving() / winner.baseline_cost)} less than on {baseline}."
            )
            result.sentence += held_back([entrant.tally for entrant in survey.decisive(contest)])
        else:
            result.sentence += too_few_tasks(contest, contest.bar, confidence)
    return result


def held_back(tallies: list[Tally]) -> str:
    if any(tally.owed for tally in tallies):
        return " It cannot route until the edited tasks have been measured again."
    if any(tally.unconfirmed for tally in tallies):
        return " The judge's grades must be confirmed before it routes."
    return ""


def without_bar(contest: Contest) -> str:
    baseline, needed = contest.baseline, prove.tasks_to_bar(contest)
    derive = (
        f"No bar is set, and deriving one takes {LEAST_REFERENCE_TASKS} tasks on {key_of(baseline.model)}"
    )
    if baseline.left < needed:
        return (
            f"{derive}, which may be given only {baseline.tasks + baseline.left:,}. Set a bar or add tasks."
        )
    return f"{derive}: about {dollars(needed * baseline.task_cost)} more."


def too_few_tasks(contest: Contest, bar: float, confidence: float) -> str:
    most = max(each.tasks + each.left for each in contest.contenders)
    least = more_tasks_needed(1, 0, bar, confidence) or 0
    return (
        f" Even with no failure that takes {least:,} tasks, and there are {most:,}." if most < least else ""
    )


def still_open(contest: Contest, bar: float, beliefs: Beliefs, confidence: float) -> list[Open]:
    winner = contest.incumbent(confidence)
    unbounded = replace(
        contest, contenders=[replace(each, left=MOST_WORTH_ADDING) for each in contest.contenders]
    )
    prospects = sorted(prove.prospects(unbounded, beliefs, prove.UNLIMITED, confidence), key=prove.worth)
    likeliest = {prospect.contender.model: prospect.tasks for prospect in prospects}
    found = []
    for each in contest.contenders:
        if each.saving(winner) <= 0 or each.is_proven(bar, confidence):
            continue
        over = each.tasks and each.share > bar and each.would_win(each.share, winner)
        more = more_tasks_needed(each.share, each.tasks, bar, confidence) if over else None
        if more := more or likeliest.get(each.model):
            found.append(Open(each.model, more, more * each.task_cost, open_sentence(each, more)))
    return sorted(found, key=lambda each: each.cost)


def open_sentence(each: Contender, more: int) -> str:
    so_far = f"passed {percent(each.share)} of {counted(each.tasks, 'task')}" if each.tasks else "is untried"
    short = f" That is {more - each.left:,} more than there are for it." if more > each.left else ""
    cost = dollars(more * each.task_cost)
    return (
        f"{key_of(each.model)} {so_far}; it would take about {more:,} more, for {cost}, to settle it.{short}"
    )
