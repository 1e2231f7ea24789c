"""Claims to be checked against a sales report that gives some figures only indirectly, or as a range."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, MONTHS, companies, paragraphs, shuffled
from benchmark.suite.classification.labels import defined, label_each, one_label
from benchmark.suite.example import Example, Level

LABELS = {
    "supported": "it must be true, given the report",
    "contradicted": "it must be false, given the report",
    "undetermined": "the report does not settle it",
}
STATEMENTS = (
    "{} signed {} contracts.",
    "The {} office brought in {} contracts.",
    "{} won {} contracts.",
)


class Span(NamedTuple):
    least: int
    most: int


def relative(rng: Random, office: str, anchor: str, known: int) -> tuple[str, int]:
    gap, percent = rng.randrange(20, 80, 20), rng.choice((10, 25, 50))
    options = [
        (f"{office} signed {gap} more than {anchor}.", known + gap),
        (f"{office} hoped to match {anchor}, and finished {gap} behind it.", known - gap),
        (f"{anchor} was {gap} ahead of {office}.", known - gap),
        (f"{office} and {anchor} signed {2 * known + gap} between them.", known + gap),
    ]
    if known * percent % 100 == 0:
        options.append((f"{office} beat {anchor} by {percent}%.", known + known * percent // 100))
    return rng.choice(options)


def report(rng: Random, level: Level) -> tuple[list[str], dict[str, Span]]:
    offices = rng.sample(CITIES, 4 + 3 * (level is Level.HARD))
    anchor, known = offices.pop(), rng.randrange(300, 600, 20)
    spans = {anchor: Span(known, known)}
    facts = [f"{anchor} signed {known} contracts, against a target of {known + rng.choice((-35, 25, 45))}."]
    for office in offices[level:]:
        fact, known = relative(rng, office, anchor, known)
        facts.append(fact)
        spans[office], anchor = Span(known, known), office
    # Nothing is stated relative to a range, so the offices' figures vary independently.
    for office in offices[:level]:
        least = rng.randrange(150, 500, 10)
        spans[office] = span = Span(least, least + rng.randrange(40, 90, 10))
        facts.append(
            f"{office} is still counting, but its total is certainly between {least} and {span.most}."
        )
    return shuffled(rng, facts), spans


def claim(rng: Random, spans: dict[str, Span], label: str) -> str:
    pairs = [(first, second) for first in spans for second in spans if first != second]
    if label == "undetermined":
        pairs = [pair for pair in pairs if any(spans[each].least < spans[each].most for each in pair)]
    first, second = rng.choice(pairs)
    one, other = spans[first], spans[second]
    wording, span = (
        f"{first} and {second} together signed {{}} contracts.",
        Span(one.least + other.least, one.most + other.most),
    )
    if one.least - other.most > 30:
        wording = f"{first} was ahead of {second} by {{}} contracts."
        span = Span(one.least - other.most, one.most - other.least)
    more, margin = rng.random() < 0.5, rng.choice((5, 10, 15))
    if label == "undetermined":
        threshold = rng.choice((span.least + margin, span.most - margin))
    else:
        threshold = span.least - margin if more == (label == "supported") else span.most + margin
    return wording.format(f"{'more' if more else 'fewer'} than {threshold}")


def claim_check(rng: Random, level: Level) -> Example:
    heading = f"{companies(rng, 1)[0]}: contracts signed in {rng.choice(MONTHS)}, by office"
    if level is Level.EASY:
        first, second, unnamed = rng.sample(CITIES, 3)
        count, other, false = rng.sample(range(20, 99), 3)
        label = rng.choice(list(LABELS))
        facts = [
            rng.choice(STATEMENTS).format(*pair) for pair in shuffled(rng, [(first, count), (second, other)])
        ]
        office, claimed = (
            unnamed if label == "undetermined" else first,
            count if label == "supported" else false,
        )
        material = paragraphs(
            f"{heading} (extract)",
            " ".join(facts),
            f"Claim: The {office} office signed exactly {claimed} contracts.",
        )
        return one_label(level, material, f"Check the claim.\n{defined(LABELS)}", LABELS, label)
    facts, spans = report(rng, level)
    answers = {letter: rng.choice(list(LABELS)) for letter in "ABCDE"[: 2 * level + 1]}
    claims = "\n".join(f"Claim {letter}: {claim(rng, spans, label)}" for letter, label in answers.items())
    material = paragraphs(heading, " ".join(facts), claims)
    return label_each(material, f"Check each claim on its own.\n{defined(LABELS)}", LABELS, answers)
