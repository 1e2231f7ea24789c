"""A backtest's result. It is stored, so new fields need defaults."""

from collections import defaultdict

from msgspec import Struct, field
from msgspec.structs import replace

from routing.backtest.comparison import Terms
from routing.backtest.tally import Fate, Sums, Tally


class Line(Struct):
    fate: Fate
    sums: Sums


class Report(Struct):
    """Cost and quality are compared on the calls that both sides serve, so a refusal is never a saving."""

    served: Sums = field(default_factory=Sums)
    moved: Sums = field(default_factory=Sums)
    refused: Sums = field(default_factory=Sums)  # by the draft alone
    admitted: Sums = field(default_factory=Sums)  # by the draft alone
    refused_by_both: int = 0
    moves: list[Line] = []
    classes: list[Line] = []  # the moved calls again
    refusals: list[Line] = []
    admissions: list[Line] = []

    @property
    def calls(self) -> int:
        return self.served.calls + self.refused.calls + self.admitted.calls + self.refused_by_both

    @property
    def cost_change_share(self) -> float | None:
        return self.served.cost_change / self.served.cost_before if self.served.cost_before else None


def report(terms: Terms, tally: Tally) -> Report:
    found = Report()
    moves: Tally = defaultdict(Sums)
    classes: Tally = defaultdict(Sums)
    for fate, sums in sorted(tally.items()):
        if fate.before and fate.after:
            sums = with_quality(terms, fate, sums)
            found.served.add(sums)
            if fate.before != fate.after:
                found.moved.add(sums)
                moves[Fate(fate.before, fate.after)].add(sums)
                classes[Fate("", "", fate.task_class)].add(sums)
        elif fate.before:
            found.refused.add(sums)
        elif fate.after:
            found.admitted.add(sums)
        else:
            found.refused_by_both += sums.calls
    found.moves, found.classes = busiest_first(moves), busiest_first(classes)
    found.refusals = busiest_first(
        {fate: sums for fate, sums in tally.items() if fate.reason and fate.before}
    )
    found.admissions = busiest_first(
        {fate: sums for fate, sums in tally.items() if fate.reason and fate.after}
    )
    return found


def busiest_first(tally: Tally) -> list[Line]:
    return [Line(fate, tally[fate]) for fate in sorted(tally, key=lambda fate: (-tally[fate].calls, fate))]


def with_quality(terms: Terms, fate: Fate, sums: Sums) -> Sums:
    before = quality(terms, fate.task_class, terms.saved.models[fate.before].family)
    after = quality(terms, fate.task_class, terms.draft.models[fate.after].family)
    if before is None or after is None:
        return sums
    calls = sums.calls
    return replace(sums, scored=calls, quality_before=before * calls, quality_after=after * calls)


def quality(terms: Terms, task_class: str, family: str) -> float | None:
    """One yardstick for both sides: a setting that changes which scores count changes no model's answers."""
    scores = (snapshot.fresh_score(task_class, family, terms.now) for snapshot in (terms.saved, terms.draft))
    return next((score.quality for score in scores if score), None)
