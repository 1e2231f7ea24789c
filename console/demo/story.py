"""A month in a workspace: the router off, then a benchmark, a week in shadow, and on."""

import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from random import Random

from console.demo import callers, clock, workspace
from console.demo.callers import APPS, HOUR
from console.demo.cast import TOYS, UPDATED_CLASSIC
from console.demo.providers import Fault, Providers
from console.demo.traffic import Traffic
from models_registry import health
from routing.ledger.models import DAY
from routing.snapshot import midnight

DAYS = 30
FOUNDED = 84  # days ago, so that the first run's scores are about to go stale
LOOKED_AGAIN = 45  # days ago, at one model, which gives its trend a middle
MEASURED = ("extraction", "classification", "retrieval_qa", "tool_use")
JUDGED = ("summarising",)  # its grades are left for the newcomer to review
OUTAGES = {(11, "sim-west"): range(9, 12), (3, "sim-west"): range(14, 16)}  # days ago, to the hours
SHARE_BROKEN_OFF = 0.008
WEEKEND = 0.45
GROWTH_A_DAY = 0.012
HEALTH_CHECKS = 20


def play(providers: Providers, say: Callable[[str], None]) -> None:
    now, rng = time.time(), Random(1)
    today = datetime.fromtimestamp(now, UTC).date()
    providers.unhurried = False
    with clock.moved() as past, Traffic(past, rng) as traffic:
        past.set(now - FOUNDED * DAY)
        say("Connecting simulated providers, and measuring their models on your own tasks")
        workspace.set_up(providers, sorted({app.key for app in APPS}))
        workspace.benchmark(20, plan="full", task_set="own")
        past.set(now - LOOKED_AGAIN * DAY)
        workspace.benchmark(20, plan="full", task_set="own", models=["toy-classic"])

        script = events(today)
        for days_ago in reversed(range(DAYS)):
            day = today - timedelta(days_ago)
            past.set(midnight(day))
            if days_ago in script:
                step, act = script[days_ago]
                say(f"{days_ago} days ago: {step}")
                act()
            busyness = (WEEKEND if day.weekday() > 4 else 1) * (1 - GROWTH_A_DAY * days_ago)
            with providers.troubled(partial(fault, rng, today)):
                traffic.send(each for each in callers.plan_day(rng, midnight(day), busyness) if each.at < now)

        # However young the day or the month is, every application has called in it.
        traffic.send(
            callers.plan(rng, app, rng.uniform(max(now - HOUR, midnight(today)), now)) for app in APPS
        )
        for minutes_ago in range(HEALTH_CHECKS, 0, -1):
            past.set(now - 61 * minutes_ago)
            health.check_due(60)
        past.set(now)
        workspace.set_budgets(tight_key="back-office")
    providers.unhurried = True


def events(today: date) -> dict[int, tuple[str, Callable[[], None]]]:
    """By how many days ago."""
    apply, benchmark = workspace.apply, partial(workspace.benchmark, task_set="standard")
    return {
        29: ("traffic begins, with the router off", lambda: None),
        25: (
            "a first look at every model on the standard suite",
            partial(benchmark, 20, plan="full", classes=MEASURED, limit=20),
        ),
        24: (
            "a run to prove the cheap ones",
            partial(benchmark, 40, plan="prove", classes=MEASURED + JUDGED),
        ),
        23: ("shadow mode", partial(apply, routing={"mode": "shadow"})),
        21: (
            "the calls of the agent that drafts letters are captured",
            partial(workspace.capture, "letters"),
        ),
        17: ("the router is switched on", partial(apply, routing={"mode": "on"})),
        13: ("a cache for the FAQ bot", partial(apply, policies=[workspace.FAQ_CACHE])),
        10: ("re-measurement gets a monthly cap", workspace.allow_remeasurement),
        9: (
            "a provider changes a model, and keeps its name",
            partial(TOYS.update, {"toy-classic": UPDATED_CLASSIC}),
        ),
        8: (
            "a classifier for calls with no class",
            partial(apply, routing={"classifier": {"model": "toy-tiny"}}),
        ),
        6: ("the changed model is measured again", workspace.remeasure),
        5: (
            "a model's retirement is announced",
            partial(workspace.announce_retirement, "toy-classic", today + timedelta(12), "toy-medium"),
        ),
        4: (
            "the captured calls are replayed, and their agent is released to a cheaper model",
            partial(workspace.replay_and_release, "letters", "toy-medium", "toy-small"),
        ),
    }


def fault(rng: Random, today: date, provider: str) -> Fault | None:
    moment = datetime.fromtimestamp(time.time(), UTC)
    if moment.hour in OUTAGES.get(((today - moment.date()).days, provider), ()):
        return "overloaded"
    return "broke_off" if rng.random() < SHARE_BROKEN_OFF else None
