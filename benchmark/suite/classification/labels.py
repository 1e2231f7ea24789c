"""How labels are asked for and checked."""

import json
from collections.abc import Callable, Collection, Mapping
from random import Random

from benchmark.grading.checks import Choice, JsonFields
from benchmark.suite.business import paragraphs
from benchmark.suite.example import Example, Level


def defined(labels: Mapping[str, str]) -> str:
    return "\n".join(f"- {label}: {meaning}" for label, meaning in labels.items())


def balanced[Case](
    rng: Random, labels: Collection[str], draw: Callable[[], Case], judge: Callable[[Case], str]
) -> Case:
    """A case whose label is as likely to be any one as another, however rarely the rules give it."""
    label = rng.choice(list(labels))
    return next(case for case in iter(draw, None) if judge(case) == label)


def another(labels: Collection[str], label: str) -> str:
    return next(each for each in labels if each != label)


def one_label(level: Level, material: str, question: str, labels: Collection[str], label: str) -> Example:
    options = f"one of these labels: {', '.join(labels)}"
    form = (
        f"Reply with only {options}."
        if level is Level.EASY
        else f"Keep any working brief. On the last line, write only {options}."
    )
    return Example(
        material=material,
        instruction=paragraphs(question, form),
        check=Choice(expected=label, choices=list(labels)),
        right=label,
        wrong=another(labels, label),
    )


def label_each(material: str, question: str, labels: Collection[str], answers: dict[str, str]) -> Example:
    key, label = next(iter(answers.items()))
    form = (
        f"Keep any working brief, and end with one JSON object that has the keys "
        f"{', '.join(map(json.dumps, answers))}. Each value is one of: {', '.join(map(json.dumps, labels))}."
    )
    return Example(
        material=material,
        instruction=paragraphs(question, form),
        check=JsonFields(expected=dict(answers)),
        right=json.dumps(answers),
        wrong=json.dumps(answers | {key: another(labels, label)}),
    )
