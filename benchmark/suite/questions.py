"""How a question with a short answer is asked and checked."""

from collections.abc import Iterable
from decimal import Decimal
from random import Random

from benchmark.grading.checks import Choice, Numeric
from benchmark.suite.business import paragraphs, shuffled
from benchmark.suite.example import Example, Level

NOT_STATED = "not stated"
Value = str | int | Decimal


def unanswerable(rng: Random) -> bool:
    """Seldom enough that never answering scores badly."""
    return rng.random() < 0.12


def short_answer(
    level: Level, material: str, question: str, form: str, right: Value, wrong: Value
) -> Example:
    reply = (
        f"Reply with only {form}."
        if level is Level.EASY
        else f"Keep any working brief. On the last line, write only {form}."
    )
    return Example(
        material=material,
        instruction=f"{question}\n\n{reply}",
        check=Choice(expected=right) if isinstance(right, str) else Numeric(expected=Decimal(right)),
        right=str(right),
        wrong=str(wrong),
    )


def from_passages(
    rng: Random,
    level: Level,
    passages: Iterable[str],
    question: str,
    form: str,
    right: Value | None,
    wrong: Value,
) -> Example:
    """`right` is `None` if the passages do not hold the answer."""
    return short_answer(
        level,
        paragraphs(*(f"Source: {text}" for text in shuffled(rng, passages))),
        f"Answer from the sources above. {question}",
        f'{form}, or "{NOT_STATED}" if the sources do not give the answer',
        NOT_STATED if right is None else right,
        wrong,
    )
