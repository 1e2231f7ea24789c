"""One step from end to end: ask, compare, have it judged, record."""

import asyncio
import logging
from functools import partial

from asgiref.sync import sync_to_async

from benchmark.grading import judge, preference
from benchmark.grading.answers import Answer, quoted
from benchmark.grading.checks import rubric_of
from benchmark.models import Charge, Replay, Run, Step
from benchmark.replay import checks
from benchmark.replay.cases import Case
from benchmark.replay.changes import answers_count_from
from benchmark.replay.comparing import Score, Scorer, compare
from benchmark.replay.texts import Said, said_in
from benchmark.replay.verdict import LOSS
from benchmark.runs.books import Books
from benchmark.runs.caller import Caller, Fenced, Question
from benchmark.runs.examiner import VERDICT_TRIES, NoResult
from benchmark.runs.replies import Reply
from models_registry.adapters.base import ProviderError
from routing.scoring.decision import key_of
from routing.scoring.sentences import REASONS

log = logging.getLogger(__name__)

State = Step.State


class Referee:
    """It raises `NoResult` for a step that it could not score, and `CapReached` or `Stopped`."""

    def __init__(self, run: Run, replay: Replay, books: Books, caller: Caller) -> None:
        self._run, self._replay, self._books, self._caller = run, replay, books, caller
        self._judge, self._checks = run.order.judge, checks.load(replay.checks)
        self._counts_from = {model: answers_count_from(model) for model in run.order.models}

    async def stand_in(self, case: Case, step: Step) -> Reply | None:
        """The recorded model's answer to a case that it did not serve, if it may be given it."""
        try:
            return await self._ask(self._replay.recorded, case, step)
        except Fenced:
            return None
        except ProviderError as error:
            raise NoResult(
                f"The provider of {self._replay.recorded} {error}.", self._replay.recorded
            ) from None

    async def replay(self, case: Case, step: Step, recorded: Reply) -> None:
        model, said = step.candidate.model, Said(Answer(), recorded.answer)
        try:
            reply = self._served(model, case) or await self._ask(model, case, step)
        except Fenced as fence:
            self._books.note(f"{model} was not given some calls: it {REASONS[fence.reason]}.")
            return await self.skip(step, State.kept_by(fence.reason))
        except ProviderError as error:
            return await self._failed(step, said, error)
        said.answer, step.saving = reply.answer, recorded.cost - reply.cost if case.call else None
        golden = case.task.spec.check if case.task else None
        try:
            score = await asyncio.to_thread(
                compare, case.body, said.recorded, reply.answer, golden, self._checks, bool(self._judge)
            )
        except Exception as error:  # its message or traceback could quote the answer
            log.error("A check of %s could not be applied: %s.", self._replay, type(error).__name__)
            raise await self._unscored(step, said, "A check could not be applied.") from None
        if score:
            cut_off = f" It was cut off at {reply.cut_off_at:,} output tokens." if reply.cut_off_at else ""
            return await self._scored(step, said, score._replace(explanation=score.explanation + cut_off))
        step.state = State.AWAITING_JUDGE
        await self._books.write(step, said.sealed_for(step))
        if await sync_to_async(said_in)(step, case.agent):  # it may have been deleted meanwhile
            return await self.have_judged(case, step, said)
        return await self.skip(step, State.DELETED)

    async def have_judged(self, case: Case, step: Step, said: Said) -> None:
        assert self._judge is not None
        models = (step.candidate.model, self._replay.recorded, *filter(None, [case.served_by]))
        rubrics = (rubric_of(check) for check in (case.task and case.task.spec.check, self._checks) if check)
        a, b = (said.answer, said.recorded) if step.shown_first else (said.recorded, said.answer)
        rubric, names = "\n".join(filter(None, rubrics)), {*models, *map(key_of, models)}
        body = preference.request(case.body, rubric, a, b, names)
        shape = case.shape_of(body, judge.OUTPUT_TOKENS)
        question = Question(self._judge, body, shape, False, partial(self._charge, step, models[0], True))
        try:
            for _ in range(VERDICT_TRIES):
                if found := preference.preference((await self._caller.ask(question)).answer):
                    outcome = preference.outcome_of(found.better, step.shown_first)
                    return await self._scored(step, said, Score(outcome, Scorer.JUDGE, found.reason))
            why = "gave no clear verdict"
        except Fenced as fence:
            why = REASONS[fence.reason]
        except ProviderError as error:
            why = f"has a provider that {error}"
        raise await self._unscored(step, said, f"The judge, {self._judge}, {why}.")

    async def skip(self, step: Step, cause: State) -> None:
        """An answer that awaited the judge differed from the recorded one, so it cannot be ignored."""
        step.state = State.UNSCORED if step.state == State.AWAITING_JUDGE else cause
        await self._books.write(step)

    def _served(self, model: str, case: Case) -> Reply | None:
        is_its_own = case.call and case.call.model == model and case.call.at >= self._counts_from[model]
        return case.captured if is_its_own else None

    async def _ask(self, model: str, case: Case, step: Step) -> Reply:
        charge = partial(self._charge, step, model, False)
        return await self._caller.ask(Question(model, case.body, case.shape, bool(case.firm_limit), charge))

    def _charge(self, step: Step, examinee: str, judging: bool) -> Charge:
        return Charge(run=self._run, fingerprint=str(step.number), examinee=examinee, judging=judging)

    async def _failed(self, step: Step, said: Said, error: ProviderError) -> None:
        why = f"The provider of {step.candidate.model} {error}."
        if error.failure in ("overflow", "too_large"):  # live, such a call would go to its backup
            return await self.skip(step, State.TOO_LONG)
        if error.failure != "bad_request":
            raise await self._unscored(step, said, why)
        detail = f" It said {quoted(str(error.detail['message']))}." if "message" in error.detail else ""
        return await self._scored(step, said, Score(LOSS, Scorer.COMPARISON, why + detail))

    async def _scored(self, step: Step, said: Said, score: Score) -> None:
        step.state = State.SCORED
        step.outcome, step.scorer, said.explanation = score
        await self._books.write(step, said.sealed_for(step))

    async def _unscored(self, step: Step, said: Said, why: str) -> NoResult:
        step.state, said.explanation = State.UNSCORED, why
        await self._books.write(step, said.sealed_for(step))
        return NoResult(why, step.candidate.model)
