"""One attempt from end to end: ask, grade, have it judged, record."""

import asyncio
import logging
from dataclasses import dataclass
from functools import partial

import msgspec

from benchmark.grading import judge
from benchmark.grading.answers import Ungradable, quoted
from benchmark.grading.checks import rubric_of
from benchmark.grading.grader import grade
from benchmark.models import Attempt, Charge, Run, Task, TaskSet
from benchmark.runs.books import Books
from benchmark.runs.caller import Caller, Question
from benchmark.runs.replies import Reply
from benchmark.runs.workspace import Shape
from models_registry.adapters.base import ProviderError
from routing.execution.chat import Chat
from routing.scoring.decision import key_of
from routing.scoring.snapshot import Model

log = logging.getLogger(__name__)

State = Attempt.State
VERDICT_TRIES = 2


@dataclass
class NoResult(Exception):
    """The attempt is recorded, but was not graded."""

    why: str  # it holds no task's text
    culprit: str
    in_every_class: bool = False
    counts: bool = False  # as a failure, so it does not slant the score


class Examiner:
    """Besides `NoResult`, it raises what `Caller.ask` does for a call that was never made."""

    def __init__(self, run: Run, books: Books, caller: Caller) -> None:
        self._run, self._books, self._caller = run, books, caller
        self._judge = run.order.judge or ""

    async def examine(self, model: Model, task: Task, shape: Shape) -> None:
        attempt = Attempt(
            run=self._run,
            task=task,
            task_set=task.task_set,
            task_class=task.task_class,
            fingerprint=task.fingerprint,
            model=model.id,
            family=model.family,
            needs_judge=task.judged,
        )
        firm = task.task_set == TaskSet.OWN and task.output_limit is not None
        question = Question(model.id, task.spec.body(), shape, firm, partial(charge_for, attempt, False))
        reply = await self._ask(question, attempt, State.UNANSWERED)
        take_down(attempt, reply)
        try:
            passed, explanation = await asyncio.to_thread(grade, task.spec.check, reply.answer)
        except Ungradable as gap:
            await self._record(attempt, State.UNGRADED, str(gap))
            raise NoResult("Too often, the sandbox could not run its code.", model.id) from None
        except Exception:
            log.exception("The grader of %s failed.", task)
            await self._record(attempt, State.UNGRADED, "The grader failed. The server's log has the cause.")
            raise NoResult("Its grader failed.", model.id) from None
        if passed and task.judged:
            await self._record(attempt, State.AWAITING_JUDGE, explanation)
            await self.have_judged(attempt, task)
            return
        if reply.cut_off_at and not passed:
            explanation += f" It was cut off at the limit of {reply.cut_off_at:,} output tokens."
        await self._record(attempt, State.GRADED, explanation, passed)

    async def have_judged(self, attempt: Attempt, task: Task) -> None:
        names = {attempt.model, key_of(attempt.model), attempt.family}
        body = judge.request(task.spec.body(), rubric_of(task.spec.check), attempt.answer, names)
        chat = Chat.read(body | {"model": self._judge}, 0)
        shape = Shape(task.task_class, task.agent, chat.needs, chat.input_tokens, judge.OUTPUT_TOKENS)
        question = Question(self._judge, body, shape, False, partial(charge_for, attempt, True))
        for _ in range(VERDICT_TRIES):
            reply = await self._ask(question, attempt, State.UNGRADED)
            if verdict := judge.verdict(reply.answer):
                attempt.judge_passed = verdict.passed
                await self._record(attempt, State.GRADED, verdict.explanation, verdict.passed)
                return
        said = quoted(reply.answer.said)
        await self._record(attempt, State.UNGRADED, f"The judge gave no clear verdict. It said {said}.")
        raise NoResult(f"The judge, {self._judge}, gave no clear verdict.", self._judge)

    async def _ask(self, question: Question, attempt: Attempt, failing_that: State) -> Reply:
        try:
            return await self._caller.ask(question)
        except ProviderError as error:
            why = f"The provider of {question.model} {error}."
            detail = f" It said {quoted(str(error.detail['message']))}." if "message" in error.detail else ""
            refused = error.failure == "bad_request" and failing_that == State.UNANSWERED
            ran_away = error.failure == "timeout" and failing_that == State.UNANSWERED
            state, passed = (State.REFUSED, False) if refused or ran_away else (failing_that, None)
            await self._record(attempt, state, why + detail, passed)
            about_the_task = error.failure in ("bad_request", "overflow", "too_large", "timeout")
            raise NoResult(why, question.model, in_every_class=not about_the_task, counts=refused) from None

    async def _record(self, attempt: Attempt, state: State, why: str, passed: bool | None = None) -> None:
        attempt.state, attempt.passed = state, passed
        attempt.explanation = (
            why.encode(errors="replace").decode().replace("\0", "")
        )  # so that it can be stored
        await self._books.write(attempt)


def charge_for(attempt: Attempt, judging: bool) -> Charge:
    return Charge(
        run_id=attempt.run_id,
        task_class=attempt.task_class,
        fingerprint=attempt.fingerprint,
        examinee=attempt.model,
        judging=judging,
    )


def take_down(attempt: Attempt, reply: Reply) -> None:
    usage = reply.usage
    attempt.answer_json = msgspec.json.encode(reply.answer).decode()
    attempt.input_tokens, attempt.cached_tokens = usage.input, usage.cached
    attempt.output_tokens, attempt.reasoning_tokens = usage.output, reply.reasoning_tokens
    attempt.latency_ms, attempt.cost = reply.latency_ms, reply.cost
