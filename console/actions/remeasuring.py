"""The scheduler's turn. Any number of them may take it at once."""

from contextlib import suppress

from django.db import IntegrityError
from packaging.version import Version

from benchmark import suite
from benchmark.models import Run
from benchmark.trends import planning, triggers
from benchmark.trends.allowance import Allowance
from benchmark.trends.models import Renewal, Trigger
from benchmark.trends.watch import Watch
from console.accounts import changes
from console.actions import runs
from routing.models import RoutingSettings

ACTOR = "re-measurement"


class Overtaken(Exception):
    """What the run was planned on has changed."""


def take_turn() -> Run | None:
    """The run that it started, if any."""
    stop_if_over_the_cap()
    options = RoutingSettings.load().options
    useless = Version(suite.VERSION) < Version(options.min_suite_version or "0")
    if options.remeasure.monthly_usd is None or useless:
        triggers.look_away()
        return None
    last = Renewal.objects.order_by("pk").last()  # read first: all that follows must be at least as new
    busy = Run.objects.filter(status__in=Run.OPEN).exists()
    watch = Watch()
    triggers.look(watch)
    allowance = Allowance.now()
    if not busy and (planned := planning.next_run(watch, allowance)):
        with suppress(IntegrityError, Overtaken):
            return start(planned, last)
    return None


def start(planned: planning.Planned, last: Renewal | None) -> Run:
    with changes.writing():
        waiting = Trigger.objects.filter(pk__in=[each.pk for each in planned.triggers], waiting=True)
        run = runs.start(ACTOR, planned.estimate)
        renewal = Renewal.objects.create(run=run, follows=last.pk if last else 0)
        if not waiting.update(waiting=False, renewal=renewal, note="") or Allowance.now().overcommitted:
            raise Overtaken
    return run


def stop_if_over_the_cap() -> None:
    """As when an admin has lowered the cap, or removed it."""
    for run in Run.objects.filter(renewal__isnull=False, status__in=Run.OPEN, cancelling=False):
        if Allowance.now().overcommitted:
            runs.cancel(ACTOR, run)
