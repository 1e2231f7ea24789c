"""What a replay shows of each candidate. It reads no text, so anyone may see it."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Exists, IntegerField, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Cast

from benchmark.models import Candidate, Replay, Step
from benchmark.replay import texts
from benchmark.replay.verdict import LOSS, TIE, WIN, Finding, Mark, Verdict
from models_registry.models import Revision
from models_registry.money import Pico
from models_registry.words import counted
from routing.scoring.decision import key_of
from routing.scoring.sentences import percent

MOST_SHARE_SKIPPED = 0.1

State = Step.State
Scorer = Step.Scorer


class Record(NamedTuple):
    wins: int
    ties: int
    losses: int

    @classmethod
    def of(cls, outcomes: Counter[int | None]) -> Record:
        return cls(outcomes[WIN], outcomes[TIE], outcomes[LOSS])


class Report:
    def __init__(self, candidate: Candidate) -> None:
        self.candidate, self.replay = candidate, candidate.replay
        self._steps = begun(candidate)
        readable = Exists(texts.readable(self.replay.agent).filter(step=OuterRef("pk")))
        rows = self._steps.exclude(state__in=Step.SKIPPED).annotate(readable=readable).order_by("number")
        fields = ("conversation", "outcome", "scorer", "draw", "confirmed", "readable", "pk")
        self._scorers, marks = {}, []
        for conversation, outcome, scorer, draw, confirmed, is_readable, pk in rows.values_list(*fields):
            self._scorers[pk] = scorer
            marks.append(
                Mark(conversation, outcome, scorer == Scorer.JUDGE, draw, confirmed, is_readable, pk)
            )
        self.finding = Finding(marks, self.replay.margin)

    @cached_property
    def record(self) -> Record:
        return Record.of(Counter(map(last_word, self.finding.marks)))

    @property
    def by_scorer(self) -> dict[Scorer, Record]:
        outcomes = {scorer.value: Counter[int | None]() for scorer in Scorer}
        for mark in self.finding.marks:
            if mark.outcome is not None:
                outcomes[self._scorers[mark.step]][last_word(mark)] += 1
        return {Scorer(scorer): Record.of(each) for scorer, each in outcomes.items() if each}

    @property
    def unscored(self) -> int:
        return len(self.finding.marks) - sum(self.record)

    @cached_property
    def _skips(self) -> Counter[str]:
        return Counter(
            self._steps.filter(state__in=Step.SKIPPED).order_by("state").values_list("state", flat=True)
        )

    @property
    def skipped(self) -> int:
        return self._skips.total()

    @property
    def _skipped_too_many(self) -> bool:
        """A deletion says nothing of the model, so it counts neither way."""
        missed = self.skipped - self._skips[State.DELETED]
        return missed > MOST_SHARE_SKIPPED * (missed + len(self.finding.marks))

    @property
    def verdict(self) -> Verdict:
        found = self.finding.verdict
        return "unknown" if found == "safe" and self._skipped_too_many else found

    @cached_property
    def monthly_saving(self) -> Pico | None:
        """A call that the candidate may not be given, or did not answer, saves nothing."""
        sums = self._steps.filter(captured=True).aggregate(calls=Count("pk"), saved=Sum("saving"))
        if sums["saved"] is None or not self.replay.monthly_calls:
            return None
        return int(sums["saved"]) * self.replay.monthly_calls // int(sums["calls"])

    @cached_property
    def regressions(self) -> list[int]:
        """The lost steps that can still be read: the surest first, then those of the worst conversations."""
        standing, sureness = self.finding.by_conversation, Scorer.values
        lost = [mark for mark in self.finding.marks if last_word(mark) == LOSS and mark.readable]

        def rank(mark: Mark) -> tuple[int, float]:
            sure = 0 if mark.confirmed is not None else sureness.index(self._scorers[mark.step])
            return sure, standing[mark.conversation]

        return [mark.step for mark in sorted(lost, key=rank)]

    @property
    def sentence(self) -> str:
        if not self.skipped:
            return self._standing
        share = percent(self.skipped / (self.skipped + len(self.finding.marks)))
        causes = ", ".join(f"{count:,} {State(cause).label}" for cause, count in self._skips.most_common())
        return f"{self._standing} {share} of the steps were skipped: {causes}."

    @property
    def _standing(self) -> str:
        finding, margin = self.finding, points(self.replay.margin)
        if not finding.interval:
            return "No call was replayed."
        model, recorded = key_of(self.candidate.model), key_of(self.replay.recorded)
        _, lower, upper = finding.interval
        if self.verdict == "safe":
            worst = f"at most {points(-lower)} worse than" if lower < 0 else "no worse than"
            return f"{model} is {worst} {recorded}, which is within the margin of {margin}."
        if finding.verdict == "worse":
            word = " That is on the judge's word." if finding.calibration.is_pending and self._judged else ""
            return f"{model} is at least {points(-upper)} worse than {recorded}.{word}"
        if self._skipped_too_many:
            return f"{model} cannot be found safe, because more than a tenth of the work was not compared."
        if lower > -self.replay.margin:
            return f"On the judge's word, {model} is within the margin of {margin}. {self._checking}"
        return (
            f"{model} may be {points(-lower)} worse than {recorded}, and the margin is {margin}. {self._next}"
        )

    @property
    def _judged(self) -> bool:
        return bool(self.finding.calibration.judged)

    @property
    def _checking(self) -> str:
        if left := self.finding.calibration.left_in_round:
            more = "more " if self.finding.calibration.checked else ""
            return f"A person must check {counted(left, f'{more}judgement')}."
        return "The calls were deleted before enough judgements were checked, so it takes a new replay."

    @property
    def _next(self) -> str:
        finding = self.finding
        trusting = finding.trusting_the_judge
        if trusting and trusting.verdict(finding.margin) != "unknown" and finding.calibration.waiting:
            return f"What keeps it open is how far the judge may be wrong. {self._checking}"
        if total := finding.conversations_to_settle:
            return f"If the results hold, about {counted(total, 'conversation')} in all would settle it."
        if self.unscored or finding.calibration.waiting:
            doubt = "the calls that could not be scored" if self.unscored else "the judge's error"
            return f"More conversations alone would not settle it, because of {doubt}."
        return "More conversations are unlikely to settle it."


def begun(candidate: Candidate) -> QuerySet[Step]:
    """Conversations are taken in order, and all count up to the last one begun.

    Calls that hang, retry or await the judge are the likeliest losses, so an early end must not drop them.
    """
    steps, charges = candidate.steps.all(), candidate.replay.run.charges.filter(examinee=candidate.model)
    sent = charges.aggregate(last=Max(Cast("fingerprint", IntegerField()), default=-1))["last"]
    touched = Q(number=sent) | ~Q(state__in=(State.WAITING, *Step.SKIPPED))
    last = steps.filter(touched).aggregate(last=Max("conversation"))["last"]
    waiting = steps.filter(state=State.WAITING, conversation__gt=-1 if last is None else last)
    untouched = waiting.order_by("number").first()
    return steps.filter(conversation__lt=untouched.conversation) if untouched else steps


def last_word(mark: Mark) -> int | None:
    return mark.outcome if mark.confirmed is None else mark.confirmed


def points(share: float) -> str:
    figure = f"{share * 100:.1f}".removesuffix(".0")
    return f"{figure} point{'' if figure == '1' else 's'}"


def reports_of(replay: Replay) -> list[Report]:
    """None while it is open: a replay that was stopped at its luckiest moment would mislead."""
    return [] if replay.run.is_open else [Report(each) for each in replay.candidates.all()]


def settle(candidate: Candidate) -> None:
    """Stores its verdict. A release may rest on that, so the gateway is told."""
    Revision.bump()
    candidate.verdict = Report(candidate).verdict
    candidate.save(update_fields=["verdict"])
