"""Works through a run's plan, a round of attempts at a time."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from asgiref.sync import sync_to_async

from benchmark.models import Attempt, Run, Task
from benchmark.planning.contest import Contest
from benchmark.planning.prove import next_round
from benchmark.runs.books import Books, CapReached
from benchmark.runs.caller import Caller, Fenced, Stopped
from benchmark.runs.examiner import Examiner, NoResult
from benchmark.runs.heat import Entrant, Heat, Item
from benchmark.runs.misses import Misses
from benchmark.runs.shelf import Shelf, current_tasks
from benchmark.runs.survey import Survey
from routing.scoring.sentences import REASONS


class Job(NamedTuple):
    heat: Heat
    entrant: Entrant
    item: Item


class Runner:
    def __init__(self, run: Run, survey: Survey, books: Books, caller: Caller) -> None:
        self.met_the_cap = False
        self._run, self._survey, self._books, self._caller = run, survey, books, caller
        self._examiner = Examiner(run, books, caller)
        self._shelf = Shelf(current_tasks)
        self._misses: dict[Entrant, Misses] = defaultdict(Misses)

    async def work(self) -> None:
        for attempt, task in await sync_to_async(self._pick_up)():
            if heat := self._survey.heats.get(task.task_class):
                entrant = heat.entrant(attempt.model)
                await self._guard(heat, entrant, self._examiner.have_judged(attempt, task))
                await sync_to_async(heat.recount)(entrant)
        await (self._full() if self._survey.order.plan == "full" else self._prove())

    def _pick_up(self) -> list[tuple[Attempt, Task]]:
        """Notes what an earlier worker did, and gives the answers that it left unjudged."""
        tried = defaultdict(set)
        recorded = self._run.attempts.values_list("task_class", "model", "family", "fingerprint")
        for task_class, model, family, fingerprint in recorded:
            tried[task_class, model].add(fingerprint)
            tried[task_class, family].add(fingerprint)
        for heat in self._survey.heats.values():
            for entrant in heat.everyone:
                names = entrant.model.id, entrant.model.family
                entrant.tried.update(*(tried[heat.task_class, name] for name in names))
                if entrant.reasons:
                    self._caller.reasoners.add(entrant.model.id)
        waiting = self._run.attempts.filter(state=Attempt.State.AWAITING_JUDGE).select_related("task")
        models = self._survey.workspace.models
        return [(attempt, attempt.task) for attempt in waiting if attempt.task and attempt.model in models]

    async def _full(self) -> None:
        await self._do(
            [Job(heat, entrant, item) for item in entrant.untried()]
            for heat in self._survey.heats.values()
            for entrant in heat.entrants.values()
        )

    async def _prove(self) -> None:
        survey, confidence = self._survey, self._survey.settings.confidence
        while not self._caller.stopping.is_set():
            contests = survey.contests()
            batches = [*chain(*map(self._owed, contests.values()))] or [
                self._batch(*batch)
                for batch in next_round([*contests.values()], self._books.left, confidence)
            ]
            if not batches:
                return
            await self._do(batches)
            for heat, entrant, _ in (batch[0] for batch in batches):
                await sync_to_async(heat.recount)(entrant)

    def _batch(self, task_class: str, model_id: str, size: int) -> list[Job]:
        heat = self._survey.heats[task_class]
        entrant = heat.entrant(model_id)
        return [Job(heat, entrant, item) for item in islice(entrant.unmeasured(), size)]

    def _owed(self, contest: Contest) -> Iterator[list[Job]]:
        """Edited tasks are put again to the models that the class's routing rests on."""
        heat = self._survey.heats[contest.task_class]
        for entrant in self._survey.decisive(contest):
            if owed := entrant.owed():
                yield [Job(heat, entrant, item) for item in owed]

    async def _do(self, batches: Iterable[list[Job]]) -> None:
        """The batches advance side by side, so that a run that ends early has measured them evenly."""
        by_provider = defaultdict(list)
        for job in filter(None, chain(*zip_longest(*batches))):
            by_provider[job.entrant.model.provider].append(job)
        async with asyncio.TaskGroup() as group:
            for provider, jobs in by_provider.items():
                shared = iter(jobs)
                for _ in range(min(self._survey.workspace.concurrency[provider], len(jobs))):
                    group.create_task(self._work_through(shared))

    async def _work_through(self, jobs: Iterator[Job]) -> None:
        for heat, entrant, item in jobs:
            if self._caller.stopping.is_set():
                return
            if entrant.set_aside:
                continue
            entrant.tried.add(item.fingerprint)
            if task := await self._shelf.take(item.pk):
                await self._guard(heat, entrant, self._examiner.examine(entrant.model, task, item.shape))

    async def _guard(self, heat: Heat, entrant: Entrant, attempt: Awaitable[None]) -> None:
        """An entrant that cannot take a task takes no more: going on with the rest would slant its score."""
        try:
            await attempt
        except CapReached:
            self.met_the_cap = entrant.set_aside = True
        except Stopped:
            entrant.set_aside = True
        except Fenced as fence:
            entrant.set_aside = True
            self._books.note(f"{fence.model} was stopped in {heat.task_class}: it {REASONS[fence.reason]}.")
        except NoResult as miss:
            self._missed(heat, entrant, miss)
        else:
            self._misses[entrant].in_a_row = 0

    def _missed(self, heat: Heat, entrant: Entrant, miss: NoResult) -> None:
        misses = self._misses[entrant]
        misses.add(miss.counts)
        if misses.always and miss.in_every_class:
            for each in chain(*(each.everyone for each in self._survey.heats.values())):
                needs_it = miss.culprit == self._survey.order.judge and any(
                    item.judged for item in each.items
                )
                each.set_aside |= each.model.id == miss.culprit or needs_it
            self._books.note(f"{miss.why} What depends on it was stopped.")
        elif misses.always or misses.often(len(entrant.tried)):
            entrant.set_aside = True
            self._books.note(f"{entrant.model.id} was stopped in {heat.task_class}. {miss.why}")
