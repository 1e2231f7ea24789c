"""Merges the waiting triggers into the next run that fits what is left of the month's cap."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils import timezone
from msgspec.structs import replace

from benchmark.models import Attempt, Run, Task, TaskSet
from benchmark.runs.estimate import Estimate, estimate
from benchmark.runs.order import MOST_USD, Order, Plan
from benchmark.runs.ordering import order_for, usual_judge
from benchmark.tasks.store import install_suite
from benchmark.trends.allowance import Allowance
from benchmark.trends.models import Trigger
from benchmark.trends.watch import Watch
from models_registry import health
from models_registry.money import Pico, dollars, to_usd
from routing.scoring.decision import provider_of

Cause = Trigger.Cause

SHARE_FOR_A_PROOF = 4  # `prove` spends what it is given while there is hope, so it gets a quarter of the cap
PRICED_FOR = timedelta(hours=1)
ALL_IT_TAKES = MOST_USD * 10**12


class Job(NamedTuple):
    """Triggers with the same job can share a run."""

    task_set: str
    plan: Plan
    tasks: int | None


class Planned(NamedTuple):
    estimate: Estimate
    triggers: list[Trigger]


def next_run(watch: Watch, allowance: Allowance) -> Planned | None:
    """Tasks are never cut to fit, since too few could not show a drop. Fewer models go, or it waits."""
    down = {
        name
        for name, checks in health.windows().items()
        if health.state(checks, watch.options.health_check_seconds) == "down"
    }
    jobs: dict[Job, list[Trigger]] = defaultdict(list)
    for each in sorted(Trigger.objects.filter(waiting=True), key=lambda each: urgency(watch, each)):
        if why := needless(watch, each):
            mark([each], why, waiting=False)
        elif provider_of(each.model) in down:
            mark([each], "Its provider is down.")
        elif not known_too_dear(each, allowance):
            jobs[job_of(watch, each)].append(each)
    for job, triggers in jobs.items():
        while triggers:
            pair = triggers[0].task_class, triggers[0].family
            alone = [each for each in triggers if (each.task_class, each.family) == pair]
            together = merged(triggers)
            for group in [together, alone] if together != alone else [alone]:
                if planned := fitted(watch, job, group, allowance, last_chance=group == alone):
                    return planned
            triggers = [each for each in triggers if each not in alone]
    return None


def urgency(watch: Watch, trigger: Trigger) -> tuple[int, bool]:
    subject = watch.subject(trigger.task_class, trigger.family)
    return Cause.values.index(trigger.cause), not (subject and subject.verdict == "proven")


def needless(watch: Watch, trigger: Trigger) -> str:
    subject = watch.subject(trigger.task_class, trigger.family)
    allowed = subject and trigger.model in [model.id for model in subject.members]
    if not allowed or watch.classes[trigger.task_class].task_set != trigger.task_set:
        return "The model or its tasks are no longer in use there."
    if trigger.cause == Cause.UNPROVEN:
        return ""
    place = {"task_set": trigger.task_set, "task_class": trigger.task_class}
    since = Attempt.objects.filter(
        **place, model=trigger.model, at__gte=trigger.at, state=Attempt.State.GRADED
    )
    asked = since.values("fingerprint").distinct().count()
    enough = min(job_of(watch, trigger).tasks or 0, tasks_for(trigger))
    return "A run has measured it since." if asked and asked >= enough else ""


def known_too_dear(trigger: Trigger, allowance: Allowance) -> bool:
    priced_lately = trigger.priced_at is not None and timezone.now() < trigger.priced_at + PRICED_FOR
    return priced_lately and trigger.needs > room(trigger.cause == Cause.UNPROVEN, allowance)


def room(for_a_proof: bool, allowance: Allowance) -> Pico:
    return min(allowance.left, (allowance.cap or 0) // SHARE_FOR_A_PROOF) if for_a_proof else allowance.left


def job_of(watch: Watch, trigger: Trigger) -> Job:
    """As many tasks as its score rests on, or the new score would prove less than the old one."""
    if trigger.cause == Cause.UNPROVEN:
        return Job(trigger.task_set, "prove", None)
    subject = watch.subject(trigger.task_class, trigger.family)
    score = subject.score if subject and subject.verdict != "below_bar" else None
    rests_on = min(score.tasks, tasks_for(trigger)) if score and score.source == trigger.task_set else 0
    return Job(trigger.task_set, "full", max(watch.options.remeasure.tasks, rests_on))


def tasks_for(trigger: Trigger) -> int:
    if trigger.task_set == TaskSet.STANDARD:
        install_suite([trigger.task_class])
    return Task.of(trigger.task_set).filter(task_class=trigger.task_class).count()


def merged(triggers: list[Trigger]) -> list[Trigger]:
    """A run puts each of its models to each of its classes, so it takes only classes that want them all."""
    wanted: dict[str, set[str]] = defaultdict(set)
    for each in triggers:
        wanted[each.task_class].add(each.family)
    families = wanted[triggers[0].task_class]
    return [each for each in triggers if each.family in families and wanted[each.task_class] >= families]


def fitted(
    watch: Watch, job: Job, triggers: list[Trigger], allowance: Allowance, last_chance: bool
) -> Planned | None:
    cap = room(job.plan == "prove", allowance)
    try:
        order = order_of(watch, job, triggers, cap)
    except ValidationError:  # something changed a moment ago, which the next look will see
        return None
    found = estimate(order)
    if found.attempts and not found.refusal:
        return Planned(found, triggers)
    if last_chance:
        unlimited = estimate(replace(order, cap=ALL_IT_TAKES))
        if unlimited.refusal or not unlimited.attempts:
            mark(triggers, unlimited.refusal or "More tasks would not change the choice.", waiting=False)
        else:
            needs = max(unlimited.least_cap or unlimited.cost, cap + 1)
            note = f"It needs {dollars(needs)} or more, and may have {dollars(cap)} of this month's cap."
            mark(triggers, note, needs=needs, priced_at=timezone.now())
    return None


def order_of(watch: Watch, job: Job, triggers: list[Trigger], cap: Pico) -> Order:
    classes = sorted({each.task_class for each in triggers})
    members = {each.family: each.model for each in reversed(triggers)}  # the most urgent one's
    judge = judge_for(watch, job.task_set, classes)
    return order_for(
        to_usd(cap), job.plan, job.task_set, classes, sorted(members.values()), None, judge, job.tasks
    )


def judge_for(watch: Watch, task_set: str, classes: list[str]) -> str | None:
    """The last one, so that grades can be compared. By default a lone model would be left to judge itself."""
    judged = Task.of(task_set).filter(task_class__in=classes, judged=True)
    if not judged.exists():
        return None
    priced = {name: model for name, model in watch.workspace.models.items() if model.prices}
    graded = Attempt.objects.filter(task_set=task_set, task_class__in=classes, needs_judge=True)
    last = Run.objects.filter(pk__in=graded.exclude(judge_passed=None).values("run")).first()
    if last and last.order.judge in priced:
        return last.order.judge
    return usual_judge(watch.workspace, list(priced.values()), judged).id


def mark(triggers: list[Trigger], note: str, **fields: object) -> None:
    Trigger.objects.filter(pk__in=[each.pk for each in triggers], waiting=True).update(note=note, **fields)
