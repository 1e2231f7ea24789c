"""A run's money and records. No call is made before its worst case is in the database, inside the cap."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import timedelta

from asgiref.sync import sync_to_async
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from benchmark.models import Attempt, Charge, Run, Step, StepText, Task
from models_registry.money import Pico
from routing.models import CapturedCall

LEASE = timedelta(seconds=15)
SETTLED = ["cost", "call"]
JUDGED = ["state", "passed", "judge_passed", "explanation"]
REPLAYED = ["state", "scorer", "outcome", "saving"]

Row = Attempt | Charge | Step | StepText


class CapReached(Exception):
    pass


class LeaseLost(Exception):
    """Another worker has the run, or its records could not be stored. This one must not go on."""


class Books:
    """Whatever is waiting to be written shares one transaction, which is what makes a run quick."""

    def __init__(self, run: Run) -> None:
        self._run, self._cap = run, run.order.cap
        self._booked, self._reserved, self._calls = run.booked, 0, run.calls
        self._in_flight = 0
        self._settled = asyncio.Event()
        self._reserving, self._writing = asyncio.Lock(), asyncio.Lock()
        self._rows: dict[int, Row] = {}
        self._asked = self._written = 0
        self._failure: Exception | None = None

    @property
    def left(self) -> Pico:
        return self._cap - self._booked

    async def reserve(self, charge: Charge, check: Callable[[], None]) -> None:
        """Waits for calls in flight to give back what they did not use. `check` may raise to call it off."""
        async with self._reserving:
            while charge.cost > max(self.left, 0):
                if not self._in_flight:
                    raise CapReached
                self._settled.clear()
                await self._settled.wait()
            check()
            self._booked += charge.cost
            self._reserved += charge.cost
            self._in_flight += 1
            self._calls += 1
        await self.write(charge)

    def settle(self, charge: Charge, cost: Pico) -> None:
        """It is stored with the next write. Until then its reservation stands."""
        self._booked += cost - charge.cost
        self._reserved -= charge.cost
        self._in_flight -= 1
        charge.cost = cost
        self._rows[id(charge)] = charge
        self._settled.set()

    def note(self, text: str) -> None:
        if text not in self._run.notes:
            self._run.notes.append(text)

    async def write(self, *rows: Row) -> None:
        """Every write renews the lease."""
        self._rows.update((id(row), row) for row in rows)
        self._asked += 1
        turn = self._asked
        async with self._writing:
            if self._failure:
                raise LeaseLost from self._failure
            if self._written >= turn:
                return
            waiting, asked, self._rows = list(self._rows.values()), self._asked, {}
            totals = {"booked": self._booked, "reserved": self._reserved, "calls": self._calls}
            try:
                await sync_to_async(self._store)(waiting, totals | {"notes": list(self._run.notes)})
            except Exception as error:
                self._failure = error
                raise
            self._written = asked

    @transaction.atomic
    def _store(self, rows: list[Row], totals: dict[str, object]) -> None:
        held = Run.objects.filter(pk=self._run.pk, lease=self._run.lease)
        if not held.update(lease_until=timezone.now() + LEASE, **totals):
            raise LeaseLost
        attempts = [row for row in rows if isinstance(row, Attempt)]
        forget_removed_tasks(attempts)
        upsert(Charge, rows, SETTLED)
        upsert(Attempt, attempts, JUDGED)
        upsert(Step, rows, REPLAYED)
        upsert(StepText, still_wanted([row for row in rows if isinstance(row, StepText)]), ["sealed"])


def upsert(table: type[Model], rows: Iterable[Row], fields: list[str]) -> None:
    its_own = [row for row in rows if isinstance(row, table)]
    table._default_manager.bulk_create(
        its_own, update_conflicts=True, unique_fields=["pk"], update_fields=fields
    )


def surviving(table: type[Model], pks: set[int | None]) -> set[int]:
    """They are locked, so that whoever deletes one next also finds what is about to refer to it."""
    rows = table._default_manager.select_for_update().filter(pk__in=pks - {None})
    return set(rows.values_list("pk", flat=True))


def still_wanted(texts: list[StepText]) -> list[StepText]:
    """A captured call or a golden task may be deleted while it is being replayed."""
    calls = surviving(CapturedCall, {text.call_id for text in texts}) | {None}
    tasks = surviving(Task, {text.task_id for text in texts}) | {None}
    return [text for text in texts if text.call_id in calls and text.task_id in tasks]


def forget_removed_tasks(attempts: list[Attempt]) -> None:
    """A task may be removed while it is being answered."""
    still_there = surviving(Task, {each.task_id for each in attempts})
    for attempt in attempts:
        if attempt.task_id not in still_there:
            attempt.task, attempt.answer_json, attempt.explanation = None, "", ""
