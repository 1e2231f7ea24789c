"""A writing task: a check of the facts that need no judge, then a rubric for the rest."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from random import Random

from benchmark.grading.checks import All, Contains, Rubric
from benchmark.suite.business import MONTHS, long_date, paragraphs
from benchmark.suite.example import Example

DAY = re.compile(rf"(\d+) ({'|'.join(MONTHS)})")
FORM = (
    "Use at most {} words, and reply with the text alone. Write references in full, figures in digits "
    "without rounding, and every date with its month spelt out. Add no facts, promises or placeholders of "
    "your own."
)
FAITHFUL = (
    "It states no fact, figure or promise that the task does not support. Ordinary courtesies, such as an "
    "invitation to get in touch, are allowed, and any wording or layout will do."
)


def dollars(amount: int) -> str:
    return f"${amount:,}"


def day_month(day: date) -> str:
    return long_date(day).rpartition(" ")[0]


def spaced_days(rng: Random, count: int) -> list[date]:
    """Weekdays in order, none exactly a week from another, so that one moved by a week stays unique."""
    # They are written without a year, so none is near February, whose length would be in doubt.
    monday = date(2025, 3, 17) + timedelta(weeks=rng.randrange(34))
    return [monday + timedelta(at // 5 * 14 + at % 5) for at in sorted(rng.sample(range(count + 6), count))]


def spellings(fact: str) -> list[str]:
    if found := DAY.fullmatch(fact):
        day, month = found.groups()
        suffix = "th" if day in ("11", "12", "13") else {"1": "st", "2": "nd", "3": "rd"}.get(day[-1], "th")
        days = dict.fromkeys((day, day.zfill(2), day + suffix, f"{day}{suffix} of"))
        names = dict.fromkeys((month, month[:3]))
        day_first = [f"{each} {name}" for name in names for each in days]
        return [*day_first, *(f"{name} {day}" for name in names)]
    if fact.startswith("$"):
        figure = fact[1:].removesuffix(".00")
        return [figure, figure[:-1]] if "." in figure and figure.endswith("0") else [figure]
    return [fact]


def telltales(fact: str) -> list[str]:
    """The spellings that show a fact to be present. "May 4" may be a date followed by an item's number."""
    if not DAY.fullmatch(fact):
        return [fact]
    return [spelling for spelling in spellings(fact) if not re.search(r" \d$", spelling)]


def writing(
    *,
    material: str,
    ask: str,
    words: int,
    keep: Sequence[str],
    omit: Sequence[str],
    points: Sequence[str],
    right: str,
    slip: tuple[str, str],
) -> Example:
    """`slip` is a fact in the right answer, and what the wrong answer has in its place."""
    forbidden = [*telltales(fact) for fact in omit]
    facts = Contains(expected=[spellings(fact) for fact in keep], forbidden=forbidden, max_words=words)
    rubric = Rubric(expected="\n".join(f"- {point}" for point in (*points, FAITHFUL) if point))
    return Example(
        material=material,
        instruction=paragraphs(ask, FORM.format(words)),
        check=All(expected=[facts, rubric]),
        right=right,
        wrong=right.replace(*slip),
    )
