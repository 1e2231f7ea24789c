"""An incident channel, to be graded from what turned out to be true and not from the first alarm."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, clock, codes, listed, paragraphs
from benchmark.suite.classification.labels import balanced, one_label
from benchmark.suite.example import Example, Level

LABELS = ("critical", "major", "moderate", "minor")
SYMPTOMS = ("cannot check out", "cannot upload files", "get no search results", "cannot open their reports")
EXPOSURES = {
    "No customer's data was seen by anyone else.": False,
    "One customer was shown another customer's invoices.": True,
    "We feared that records had leaked, but the audit trail rules it out.": False,
    "A file of addresses was open to the internet, but it held only made-up test data.": False,
    "A list of customers' phone numbers was emailed to an outside firm by mistake, and read there.": True,
}
WORKAROUNDS = {
    "Everyone affected could do the same thing in the mobile app throughout.": True,
    "I doubted that the old portal would serve instead, but it did, for all of them.": True,
    "We pointed people to the mobile app, only to find it broken in the same way.": False,
    "The old portal would have served instead, had we not retired it last month.": False,
}


class Incident(NamedTuple):
    percent: int
    minutes: int
    exposure: str
    workaround: str


def incident_severity(rng: Random, level: Level) -> Example:
    low, high, longest = rng.choice((10, 15, 20)), rng.choice((40, 50, 60)), rng.choice((60, 90, 120))
    easy, hard = level is Level.EASY, level is Level.HARD

    def draw() -> Incident:
        exposures = list(EXPOSURES)[: 2 if easy else None]
        return Incident(
            rng.choice((low, high)) + rng.choice((-1, 1)) * rng.randint(2, 7),
            0 if easy else longest + rng.choice((-1, 1)) * rng.randint(4, 25),
            rng.choices(exposures, [1 if EXPOSURES[each] else 8 for each in exposures])[0],
            rng.choice(list(WORKAROUNDS)) if hard else "",
        )

    def judge(case: Incident) -> str:
        rank = 1 + (case.percent < high) + (case.percent < low)
        rank += WORKAROUNDS.get(case.workaround, False) - (case.minutes > longest)
        return LABELS[0 if EXPOSURES[case.exposure] else min(rank, 3)]

    incident = balanced(rng, LABELS, draw, judge)
    rules = [
        "If customer data reached someone who should not see it, the grade is critical, whatever follows.",
        f"Otherwise go by the share of all customers affected: major from {high}%, moderate from {low}%, "
        "and minor below that.",
        f"Then go up one grade if the fault lasted more than {longest} minutes. Critical is above major.",
        "Last, go down one grade, but not below minor, if customers had another way to do the same thing.",
    ]
    material = f"Incident {codes(rng, 'INC', 1)[0]}\n" + (
        f"{incident.percent}% of customers {rng.choice(SYMPTOMS)}. {incident.exposure}"
        if easy
        else channel(rng, incident, hard)
    )
    question = paragraphs("Grade this incident.", "\n".join(rules[: 2 + level]))
    return one_label(level, material, question, LABELS, judge(incident))


def channel(rng: Random, incident: Incident, hard: bool) -> str:
    hundreds, began = rng.randint(20, 90), rng.randint(480, 900)
    affected, ended = incident.percent * hundreds, began + incident.minutes
    noticed, (first, second, spared) = began + rng.randint(12, 28), rng.sample(CITIES, 3)
    part, twice = affected * rng.randint(20, 50) // 100, affected * rng.randint(20, 40) // 100
    count = (
        f"Final count: {part + twice:,} customers were hit through {first} and {affected - part:,} through "
        f"{second}. {twice:,} of them appear in both lists. {spared} was fine after all."
        if hard
        else f"Final count: {affected:,} customers were hit."
    )
    centres = f" in the {listed([first, second, spared])} data centres" if hard else ""
    lines = [
        (noticed, f"Support: Customers say they {rng.choice(SYMPTOMS)}."),
        (
            noticed + 2,
            f"On-call: I see errors{centres}. A first guess is {rng.randint(5, 80)}% of customers.",
        ),
        (noticed + 5, f"On-call: It began before the first report, with the release at {clock(began)}."),
        (ended + 9, f"On-call: Rolled back. The graphs show that the fault ended at {clock(ended)}."),
        (ended + 20, f"Analytics: {count} We have {hundreds * 100:,} customers in all."),
        (ended + 31, f"Security: {incident.exposure}"),
    ]
    if hard:
        lines.append((ended + 36, f"Support: {incident.workaround}"))
    return "\n".join(f"{clock(minute)} {text}" for minute, text in lines)
