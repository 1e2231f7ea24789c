"""Works through a replay's steps. All candidates take a call together, so they advance evenly."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Iterator
from itertools import groupby

from asgiref.sync import sync_to_async

from benchmark.models import Run, Step
from benchmark.replay.cases import Case, needs_stand_in
from benchmark.replay.referee import Referee
from benchmark.replay.texts import said_in
from benchmark.runs.books import Books, CapReached
from benchmark.runs.caller import Caller, Stopped
from benchmark.runs.examiner import NoResult
from benchmark.runs.misses import Misses
from benchmark.runs.replies import Reply
from benchmark.runs.shelf import Shelf, current_tasks
from routing.capture.store import calls_of
from routing.scoring.decision import provider_of

State = Step.State


class Replayer:
    def __init__(self, run: Run, books: Books, caller: Caller) -> None:
        self.met_the_cap, self._order = False, run.order
        self._agent, self._books, self._caller = run.replay.agent, books, caller
        self._referee = Referee(run, run.replay, books, caller)
        steps = Step.objects.filter(candidate__replay=run.replay, state__in=Step.OPEN)
        self._steps = list(steps.prefetch_related("candidate").order_by("number", "pk"))
        self._calls, self._tasks = Shelf(lambda: calls_of(self._agent)), Shelf(current_tasks)
        self._misses: dict[str, Misses] = defaultdict(Misses)
        self._tried: Counter[str] = Counter()
        self._set_aside: set[str] = set()
        concurrency = caller.workspace.concurrency
        self._at_a_time = max(concurrency.get(provider_of(model), 1) for model in run.order.models)

    async def work(self) -> None:
        cases = iter([list(steps) for _, steps in groupby(self._steps, lambda step: step.number)])
        async with asyncio.TaskGroup() as group:
            for _ in range(self._at_a_time):
                group.create_task(self._work_through(cases))

    async def _work_through(self, cases: Iterator[list[Step]]) -> None:
        for steps in cases:
            if self.met_the_cap or self._caller.stopping.is_set():
                return
            if wanted := [step for step in steps if step.candidate.model not in self._set_aside]:
                await self._take(wanted)

    async def _take(self, steps: list[Step]) -> None:
        case = await self._read(steps[0])
        recorded = case.captured if case and not needs_stand_in(case.served_by, self._order) else None
        if case and not recorded and (waiting := [step for step in steps if step.state == State.WAITING]):
            recorded = await self._guard(waiting, self._referee.stand_in(case, waiting[0]))
        async with asyncio.TaskGroup() as group:
            for step in steps:
                group.create_task(self._go_on_with(step, case, recorded))

    async def _go_on_with(self, step: Step, case: Case | None, recorded: Reply | None) -> None:
        if step.state == State.WAITING and case and recorded:
            await self._guard([step], self._referee.replay(case, step, recorded))
        elif case and (said := await sync_to_async(said_in)(step, self._agent)):
            await self._guard([step], self._referee.have_judged(case, step, said))
        elif not (self.met_the_cap or self._caller.stopping.is_set()):
            await self._referee.skip(step, State.UNMATCHED if case else State.DELETED)

    async def _read(self, step: Step) -> Case | None:
        call = await self._calls.take(step.call_id) if step.call_id else None
        task = await self._tasks.take(step.task_id) if step.task_id else None
        case = Case(self._agent, call, task)
        return None if (step.captured and not case.captured) or case.problem else case

    async def _guard(self, steps: list[Step], work: Awaitable[Reply | None]) -> Reply | None:
        models = [step.candidate.model for step in steps]
        self._tried.update(models)
        try:
            result = await work
        except CapReached:
            self.met_the_cap = True
        except Stopped:
            self._set_aside.update(models)
        except NoResult as miss:
            for model in models:
                self._missed(model, miss)
        else:
            for model in models:
                self._misses[model].in_a_row = 0
            return result
        return None

    def _missed(self, model: str, miss: NoResult) -> None:
        misses = self._misses[model]
        misses.add()
        if misses.always or misses.often(self._tried[model]):
            self._set_aside.add(model)
            self._books.note(f"{model} was stopped. {miss.why}")
