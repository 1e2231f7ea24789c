"""From a candidate's scored steps to its verdict. It is pure, so that a trial can run it thousands of times.

A conversation is one sample: the mean of its steps' outcomes. With exact checks, the mean of the samples is
the candidate's pass rate less the recorded model's.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, hypot, sqrt
from statistics import NormalDist, fmean, pvariance
from typing import Literal, NamedTuple

from benchmark.replay.interval import Z, reach_above, reach_below

WIN, TIE, LOSS = 1, 0, -1
DEFAULT_MARGIN = 0.03
FIRST_ROUND = 20
POWER = 0.8
MOST_CONVERSATIONS = 100_000

Verdict = Literal["safe", "worse", "unknown"]


class Mark(NamedTuple):
    """One step of a conversation that was begun."""

    conversation: int
    outcome: int | None  # None if it could not be scored
    judged: bool = False
    draw: float = 0  # exponentially distributed
    confirmed: int | None = None  # the outcome by a person's word
    readable: bool = True  # its text has not been deleted
    step: int = 0


class Interval(NamedTuple):
    difference: float
    lower: float
    upper: float

    def verdict(self, margin: float) -> Verdict:
        return "safe" if self.lower > -margin else "worse" if self.upper < 0 else "unknown"


class Calibration:
    """A person's word on a random sample of the judgements.

    It counts in rounds that double, because a verdict that was tried after every answer would get lucky.
    """

    def __init__(self, marks: list[Mark], steps: Counter[int]) -> None:
        # A step weighs less in a longer conversation, and is drawn as much less often.
        self.judged = sorted(
            (mark for mark in marks if mark.judged), key=lambda mark: mark.draw * steps[mark.conversation]
        )
        self.checked = [mark for mark in self.judged if mark.confirmed is not None]
        self.waiting = [mark for mark in self.judged if mark.confirmed is None and mark.readable]
        upcoming = FIRST_ROUND
        while upcoming <= len(self.checked):
            upcoming *= 2
        self.left_in_round = min(upcoming - len(self.checked), len(self.waiting))
        self.is_pending = len(self.checked) < min(FIRST_ROUND, len(self.judged))
        whole = len(self.checked) == len(self.judged)
        self.counted = self.checked if whole else [] if self.is_pending else self.checked[: upcoming // 2]

    @property
    def agreement(self) -> float | None:
        return fmean(mark.confirmed == mark.outcome for mark in self.checked) if self.checked else None

    def share(self, outcome: int) -> float:
        return fmean(mark.outcome == outcome for mark in self.judged)


@dataclass
class Finding:
    marks: list[Mark]
    margin: float

    @cached_property
    def steps(self) -> Counter[int]:
        return Counter(mark.conversation for mark in self.marks)

    @property
    def conversations(self) -> int:
        return len(self.steps)

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration(self.marks, self.steps)

    @cached_property
    def _samples(self) -> tuple[list[float], list[float], list[float]]:
        """With the steps that could not be scored as ties, as losses and as wins."""
        counted = set(self.calibration.counted)
        net, open_ended = Counter[int](), Counter[int]()
        for mark in self.marks:
            outcome = mark.confirmed if mark.judged and mark in counted else mark.outcome
            net[mark.conversation] += outcome or 0
            open_ended[mark.conversation] += outcome is None

        def taking(them_as: int) -> list[float]:
            return [(net[each] + them_as * open_ended[each]) / steps for each, steps in self.steps.items()]

        return taking(TIE), taking(LOSS), taking(WIN)

    @cached_property
    def _judges_error(self) -> tuple[float, float, float]:
        """What the unchecked judgements are off by, and how far below and above that the truth may be."""
        calibration = self.calibration
        if not calibration.counted:
            return 0, 0, 0
        errors = [(mark.confirmed or 0) - (mark.outcome or 0) for mark in calibration.counted]
        judged, checked = self._weight(calibration.judged), self._weight(calibration.counted)
        doubted = sqrt(max(judged**2 - checked**2, 0))  # it falls to nothing once all are checked
        return (
            (judged - checked) * fmean(errors),
            doubted * reach_below(errors, LOSS - calibration.share(WIN)),
            doubted * reach_above(errors, WIN + calibration.share(LOSS)),
        )

    def _weight(self, marks: Iterable[Mark]) -> float:
        return sum(1 / self.steps[mark.conversation] for mark in marks) / self.conversations

    def _interval(self, error: tuple[float, float, float] = (0, 0, 0), times: float = 1) -> Interval:
        (likely, at_worst, at_best), (shift, below, above) = self._samples, error
        return Interval(
            min(max(fmean(likely) + shift, LOSS), WIN),
            max(fmean(at_worst) + shift - hypot(reach_below(at_worst, LOSS, times), below), LOSS),
            min(fmean(at_best) + shift + hypot(reach_above(at_best, WIN, times), above), WIN),
        )

    @cached_property
    def interval(self) -> Interval | None:
        return self._interval(self._judges_error) if self.marks else None

    @cached_property
    def trusting_the_judge(self) -> Interval | None:
        return self._interval() if self.marks else None

    @property
    def verdict(self) -> Verdict:
        """Good news waits for a person to check the judge, but bad news does not."""
        verdict = self.interval.verdict(self.margin) if self.interval else "unknown"
        return "unknown" if verdict == "safe" and self.calibration.is_pending else verdict

    @cached_property
    def conversations_to_settle(self) -> int | None:
        """In all, if the results and the judge's error stay as they are. None if no likely number would."""

        def settles(total: int) -> bool:
            interval = self._interval(self._judges_error, total / self.conversations)
            return interval.verdict(self.margin) != "unknown"

        return least(self.conversations, settles) if self.marks else None

    @property
    def conversations_needed(self) -> int:
        return conversations_needed(self.margin, pvariance(self._samples[0]) if self.marks else 0)

    @property
    def by_conversation(self) -> dict[int, float]:
        return dict(zip(self.steps, self._samples[0], strict=True))


def conversations_needed(margin: float, variance: float = 0) -> int:
    """To find a model that is just as good safe, with a chance of `POWER`."""
    all_ties = least(1, lambda total: reach_below([TIE], LOSS, total) < margin) or MOST_CONVERSATIONS
    return max(all_ties, ceil(variance * ((Z + NormalDist().inv_cdf(POWER)) / margin) ** 2))


def least(first: int, suffices: Callable[[int], bool]) -> int | None:
    totals = range(first, MOST_CONVERSATIONS)
    short = bisect_left(totals, True, key=suffices)
    return totals[short] if short < len(totals) else None
