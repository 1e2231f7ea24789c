"""A run's life: queued, taken under a lease, worked, and ended or handed back. Runs take turns."""

import asyncio
import logging
import secrets
import threading
import time

import msgspec
from asgiref.sync import async_to_sync, sync_to_async
from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from benchmark.models import Attempt, Run, Step
from benchmark.replay.replayer import Replayer
from benchmark.replay.report import settle
from benchmark.results.scores import note_versions, publish
from benchmark.runs.books import LEASE, Books, LeaseLost
from benchmark.runs.caller import Caller
from benchmark.runs.report import outcomes
from benchmark.runs.runner import Runner
from benchmark.runs.survey import Survey
from benchmark.runs.workspace import Workspace
from models_registry.adapters.upstream import Upstream
from models_registry.models import Revision

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
GRACE_SECONDS = 10  # for calls in flight, which are paid for anyway


def held() -> QuerySet[Run]:
    return Run.objects.filter(status=Run.Status.RUNNING, lease_until__gt=timezone.now())


def next_due() -> int | None:
    """The oldest open run, unless some worker is busy with one."""
    if held().exists():
        return None
    return Run.objects.filter(status__in=Run.OPEN).order_by("pk").values_list("pk", flat=True).first()


@transaction.atomic
def claim(run_id: int, out_of_turn: bool = False) -> Run | None:
    """What a dead worker left reserved may have been billed, so it stays booked."""
    if (held().filter(pk=run_id) if out_of_turn else held()).exists():
        return None
    taken = Run.objects.filter(pk=run_id, status__in=Run.OPEN).update(
        status=Run.Status.RUNNING, lease=secrets.token_hex(16), lease_until=timezone.now() + LEASE, reserved=0
    )
    return Run.objects.get(pk=run_id) if taken else None


def execute(run_id: int, leaving: threading.Event | None = None) -> None:
    """Does nothing if the run is not to be had. Once `leaving` is set, it hands the run back unfinished."""
    if not (run := claim(run_id)):
        return
    try:
        status = (
            Run.Status.CANCELLED
            if run.cancelling
            else async_to_sync(conduct)(run, leaving or threading.Event())
        )
    except* LeaseLost, OperationalError:
        log.exception("Run %s was dropped here. It goes on when its lease ends.", run_id)
        status = None
    except* Exception:
        log.exception("Run %s failed.", run_id)
        run.notes.append("The run met an error of its own. The server's log has the cause.")
        status = Run.Status.FAILED
    if status == Run.Status.QUEUED:
        Run.objects.filter(pk=run.pk, lease=run.lease).update(status=status, lease_until=None)
    elif status:
        finish(run, status)


async def conduct(run: Run, leaving: threading.Event) -> Run.Status:
    books, ending, deadline = Books(run), None, float("inf")
    async with Upstream() as upstream, asyncio.TaskGroup() as group:
        caller, runner = await sync_to_async(crew_for)(run, books, upstream)
        await books.write()  # a large survey can use up much of the first lease
        work = group.create_task(runner.work())
        while not (await asyncio.wait([work], timeout=BEAT_SECONDS))[0]:
            await books.write()
            cancelling, caller.workspace = await sync_to_async(look_around)(run, caller.workspace)
            if not ending and (cancelling or leaving.is_set()):
                ending = Run.Status.CANCELLED if cancelling else Run.Status.QUEUED
                deadline = time.monotonic() + GRACE_SECONDS
                caller.stopping.set()
            if time.monotonic() > deadline:
                work.cancel()
    await books.write()
    if ending:
        return ending
    if runner.met_the_cap and run.order.plan != "prove":
        return Run.Status.CAPPED
    return Run.Status.INCOMPLETE if run.notes else Run.Status.COMPLETED


def crew_for(run: Run, books: Books, upstream: Upstream) -> tuple[Caller, Runner | Replayer]:
    if run.is_replay:
        caller = Caller(Workspace(run.order.everyone), books, upstream)
        return caller, Replayer(run, books, caller)
    survey = Survey(run.order)
    caller = Caller(survey.workspace, books, upstream)
    return caller, Runner(run, survey, books, caller)


def look_around(run: Run, workspace: Workspace) -> tuple[bool, Workspace]:
    """Whether the run has been cancelled, and the fences as they are now."""
    if Revision.current() != workspace.revision:
        workspace = Workspace(run.order.everyone)
    return Run.objects.filter(pk=run.pk, cancelling=True).exists(), workspace


def cancel(run_id: int) -> None:
    """Its worker ends it. If it has none, it ends here."""
    Run.objects.filter(pk=run_id, status__in=Run.OPEN).update(cancelling=True)
    if run := claim(run_id, out_of_turn=True):
        finish(run, Run.Status.CANCELLED)


def finish(run: Run, status: Run.Status) -> None:
    """Scores appear only now. A run that looked often must not have its luckiest moment routed on."""
    if run.is_replay:
        finish_replay(run, status)
        return
    order, mine = run.order, Run.objects.filter(pk=run.pk, lease=run.lease)
    run.attempts.filter(state=Attempt.State.AWAITING_JUDGE).update(
        state=Attempt.State.UNGRADED, explanation="The run ended before the judge saw this answer."
    )
    for task_class in order.baselines:
        if not mine.update(lease_until=timezone.now() + LEASE):
            return
        publish(order.task_set, task_class, ending=run.pk)
    in_vain = run.attempts.exists() and not run.attempts.filter(state=Attempt.State.GRADED).exists()
    if status in (Run.Status.COMPLETED, Run.Status.INCOMPLETE) and in_vain:
        status = Run.Status.FAILED
        run.notes = run.notes or ["No attempt could be graded."]
    end(run, status, [] if status == Run.Status.FAILED else msgspec.to_builtins(outcomes(Survey(order))))


@transaction.atomic
def finish_replay(run: Run, status: Run.Status) -> None:
    """It gives verdicts on one agent, and never a score."""
    scored = Step.objects.filter(candidate__replay=run.pk, state=Step.State.SCORED)
    if status in (Run.Status.COMPLETED, Run.Status.INCOMPLETE) and not scored.exists():
        status = Run.Status.FAILED
        run.notes = run.notes or ["No call could be scored."]
    if end(run, status, []):
        note_versions(run, task_class="")  # a replay's charges have no class
        for candidate in run.replay.candidates.all():
            settle(candidate)


def end(run: Run, status: Run.Status, report: list[object]) -> bool:
    """Whether this worker still had it."""
    mine = Run.objects.filter(pk=run.pk, lease=run.lease)
    return bool(
        mine.update(status=status, ended_at=timezone.now(), reserved=0, notes=run.notes, report=report)
    )
