"""What an admin should look at, the most urgent first."""

import time
from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import Literal, NamedTuple

from django.template.defaultfilters import date
from django.urls import reverse

from benchmark import suite
from benchmark.models import Run, Task, TaskSet
from benchmark.trends.flags import open_flags
from benchmark.trends.models import Delivery, Trigger
from console.actions import budgets, gateways, models, prospects, releases
from console.actions.routing import current_snapshot
from models_registry import health
from models_registry.models import Score
from models_registry.money import dollars
from models_registry.words import counted, some
from routing.execution.limits import ADJECTIVES, owner
from routing.ledger import queries
from routing.ledger.models import DAY
from routing.ledger.queries import Period, Sums
from routing.ledger.search import BLANK
from routing.scoring.sentences import percent
from routing.scoring.snapshot import Snapshot

STALE_NOTICE_DAYS = 14
MOST_OF_A_KIND = 3
LEVELS = ("bad", "warn", "info")


class Item(NamedTuple):
    level: Literal["bad", "warn", "info"]
    label: str
    text: str
    action: str
    url: str
    for_operators: bool = False  # analysts cannot follow its link


def items(period: Period, classes: dict[str, Sums]) -> list[Item]:
    """`classes` holds the period's totals."""
    known = current_snapshot()
    kinds = (
        providers_down(known),
        gateways_in_trouble(),
        budgets_nearly_spent(),
        reported_below_bar(known, classes),
        flagged_models("worse", "bad"),
        flagged_models("slower", "warn"),
        remeasurement_in_trouble(),
        retiring_models(),
        lapsing_releases(),
        evidence_going_stale(known),
        grades_to_confirm(),
        spend_with_no_class(classes),
        best_run(known, period),
    )
    found = [*sorted(kind, key=urgency)[:MOST_OF_A_KIND] for kind in kinds]
    return sorted(found, key=urgency)


def urgency(item: Item) -> int:
    return LEVELS.index(item.level)


def providers_down(known: Snapshot) -> Iterator[Item]:
    in_use = {model.provider for model in known.models.values()}
    for name, checks in health.windows().items():
        if name in in_use and health.state(checks, known.settings.health_check_seconds) == "down":
            yield Item(
                "bad",
                "Down",
                f"{name} is failing its checks. {checks[-1].error}",
                "Providers",
                reverse("providers"),
            )


def gateways_in_trouble() -> Iterator[Item]:
    for each in gateways.standings():
        if each.level == "bad":
            text = f"{each.gateway}: {each.notes[0]}"
            yield Item("bad", "Gateway", text, "Gateways", reverse("gateways"), True)


def budgets_nearly_spent() -> Iterator[Item]:
    for standing in budgets.standings():
        for gauge in standing.gauges:
            if gauge.nearly_spent and gauge.most and standing.in_use:
                budget = f"The {ADJECTIVES[gauge.window]} budget of {owner(standing.key)}"
                text = f"{budget} is {dollars(gauge.most)}, and {dollars(gauge.spent)} is spent."
                yield Item(
                    "bad" if gauge.share == 1 else "warn", "Budget", text, "Budgets", reverse("budgets")
                )


def bar_of(known: Snapshot, task_class: str, sums: Sums) -> float | None:
    """The one that is set, or else the one that its calls derived."""
    bar = prospects.set_bar(known, task_class)
    return queries.mean(sums, "bar") if bar is None else bar


def reported_below_bar(known: Snapshot, classes: dict[str, Sums]) -> Iterator[Item]:
    for name, sums in classes.items():
        bar = bar_of(known, name, sums)
        if name and bar and sums["passes"] < bar * sums["reports"]:
            share, answers = percent(sums["passes"] / sums["reports"]), counted(sums["reports"], "answer")
            text = f"Callers passed {share} of {answers} in {name}, below its {percent(bar)} bar."
            yield Item("bad", "Quality", text, "League table", reverse("league", query={"class": name}))


def flagged_models(kind: str, level: Literal["bad", "warn"]) -> Iterator[Item]:
    """One item a model, so that a model that slipped in every class does not hide the others."""
    by_family = defaultdict(list)
    for flag in open_flags().filter(kind=kind):
        by_family[flag.family].append(flag)
    for family, (newest, *others) in by_family.items():
        also = sorted({flag.task_class for flag in others} - {newest.task_class})
        text = newest.sentence + (f" Also in {some(also)}." if also else "")
        url = reverse("trends", query={"class": newest.task_class, "model": family})
        yield Item(level, kind.capitalize(), text, "Trend", url)


def remeasurement_in_trouble() -> Iterator[Item]:
    url = reverse("remeasurement")
    if families := sorted({each.family for each in Trigger.objects.filter(waiting=True, needs__gt=0)}):
        text = f"Measuring {some(families)} again does not fit what is left of this month's cap."
        yield Item("warn", "Cap", text, "Re-measurement", url)
    latest = Run.objects.filter(renewal__isnull=False).exclude(status__in=Run.OPEN).first()
    measuring = Run.objects.filter(replay=None).exclude(status=Run.Status.FAILED)
    if latest and latest.status == Run.Status.FAILED and not measuring.filter(pk__gt=latest.pk).exists():
        text = f"Run {latest.pk}, which was to renew scores, failed."
        yield Item("warn", "Run", text, "See why", reverse("run", args=[latest.pk]))
    delivery = Delivery.objects.filter(tries__gt=0, flag__in=open_flags()).order_by("flag").last()
    if delivery and delivery.error:
        yield Item("warn", "Webhook", f"A flag has not reached the webhook. {delivery.error}", "Webhook", url)


def retiring_models() -> Iterator[Item]:
    for model in models.retiring()[:MOST_OF_A_KIND]:
        text = f"{model} {'retired' if model.retired else 'retires'} on {date(model.retires_on, 'j M Y')}."
        yield Item(
            "bad" if model.retired else "warn",
            "Retirement",
            text,
            "Models",
            reverse("models", query={"q": model.key}),
        )


def lapsing_releases() -> Iterator[Item]:
    for text in releases.notices(STALE_NOTICE_DAYS):
        yield Item("warn", "Release", text, "Agents", reverse("agents"))


def evidence_going_stale(known: Snapshot) -> Iterator[Item]:
    """Only scores that prove a model, or might: one below the bar is not missed."""
    families, now = {model.family for model in known.models.values()}, time.time()
    for name, scores in known.scores.items():
        bar = prospects.set_bar(known, name) or 0
        ending = {
            family: score.stale_at
            for family, score in scores.items()
            if family in families and score.quality >= bar and score.stale_at < now + STALE_NOTICE_DAYS * DAY
        }
        if ending:
            days = ceil((min(ending.values()) - now) / DAY)
            when = f"goes stale within {counted(days, 'day')}" if days > 0 else "has gone stale"
            text = f"The evidence for {some(sorted(ending))} in {name} {when}."
            yield Item("warn", "Evidence", text, "League table", reverse("league", query={"class": name}))


def grades_to_confirm() -> Iterator[Item]:
    held = Score.objects.filter(hold=Score.Hold.UNCONFIRMED).values_list("task_class", flat=True)
    if names := sorted(set(held)):
        text = f"The scores in {some(names)} wait for a person to confirm the judge's grades."
        yield Item("warn", "Review", text, "Runs", reverse("runs"))


def spend_with_no_class(classes: dict[str, Sums]) -> Iterator[Item]:
    if spent := classes.get("", Sums())["cost"]:
        share = percent(spent / sum(sums["cost"] for sums in classes.values()))
        text = (
            f"{dollars(spent)}, {share} of the spend, had no task class, so no evidence could move it. "
            "Give its keys a default class."
        )
        yield Item(
            "info", "No class", text, "See the calls", reverse("decisions", query={"task_class": BLANK})
        )


def best_run(known: Snapshot, period: Period) -> Iterator[Item]:
    if not (prospect := prospects.best(known, period)):
        return
    name = prospect.task_class
    text = (
        f"A run could save most in {name}: up to {dollars(prospect.gain)} in {counted(period.days, 'day')}, "
        f"if it proved {prospect.model}."
    )
    if (own := Task.of(TaskSet.OWN).filter(task_class=name).exists()) or name in suite.CLASSES:
        task_set = TaskSet.OWN if own else TaskSet.STANDARD
        url = reverse("run-new", query={"task_set": task_set, "classes": name})
        yield Item("info", "Run", text, "Start a run", url, True)
    else:
        yield Item(
            "info", "Run", f"{text} The class has no tasks yet.", "Import tasks", reverse("task-import"), True
        )
