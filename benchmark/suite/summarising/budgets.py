"""What stands out in a table of figures, and why."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import MONTHS, companies, paragraphs, shuffled, table
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import dollars, writing


class Line(NamedTuple):
    name: str
    kind: str
    if_worse: str
    if_better: str


COSTS = (
    Line("Freight", "cost", "fuel surcharges rose", "loads were combined"),
    Line("Energy", "cost", "the chillers ran overnight", "the weather was mild"),
    Line("Travel", "cost", "flights were booked late", "a conference moved online"),
    Line("Advertising", "cost", "a campaign was brought forward", "a campaign was postponed"),
    Line("Repairs", "cost", "a conveyor broke down", "a warranty covered the roof work"),
    Line("Software", "cost", "extra licences were bought", "unused licences were cancelled"),
    Line("Packaging", "cost", "cardboard prices went up", "smaller boxes were introduced"),
)
INCOME = (
    Line("Subscriptions", "income", "a large client left", "renewals were strong"),
    Line("Consulting", "income", "two projects started late", "a project was extended"),
    Line("Rentals", "income", "three units stood empty", "every unit was let"),
)


def budget_commentary(rng: Random, level: Level) -> Example:
    hard = level is Level.HARD
    costs = rng.sample(COSTS, (3, 4, 6)[level])
    # The first two stay in the middle of the ranking, to take a misposted invoice.
    middle, lines = costs[:2] * hard, shuffled(rng, costs[2 * hard :] + rng.sample(INCOME, (0, 2, 3)[level]))
    lines[1:1] = middle
    sizes = sorted(rng.sample(range(1100, 9900, 10), len(lines)), reverse=True)
    effects = [-sizes[0], *(size * rng.choice((-1, 1)) for size in sizes[2:]), sizes[1]]
    if rng.random() < 0.5:
        effects[0], effects[-1] = -sizes[1], sizes[0]
    misposted = sizes[0] + effects[1] + rng.randrange(300, 900, 10) if hard else 0
    rows = []
    for place, (line, effect) in enumerate(zip(lines, effects, strict=True)):
        budget = rng.randrange(30000, 90000, 500)
        actual = (
            budget
            + (effect if line.kind == "income" else -effect)
            + {1: misposted, 2: -misposted}.get(place, 0)
        )
        reason = line.if_better if effect > 0 else line.if_worse
        rows.append((line.name, line.kind, dollars(budget), dollars(actual), reason.capitalize()))
    worst, best, loss, gain = lines[0], lines[-1], dollars(-effects[0]), dollars(effects[-1])
    company, buyer = companies(rng, 2)
    net = (
        f"Overall, profit was {dollars(abs(sum(effects)))} {'above' if sum(effects) > 0 else 'below'} budget."
    )
    findings = [
        f"{worst.name} hurt profit most, at {loss} worse than budget, because {worst.if_worse}.",
        f"{best.name} helped most, at {gain} better than budget, because {best.if_better}.",
        *([net] if hard else []),
    ]
    return writing(
        material=paragraphs(
            f"{company}: management accounts for {rng.choice(MONTHS)}",
            table(("Line", "Type", "Budget", "Actual", "Comment"), shuffled(rng, rows)),
            f"Correction, not yet in the table: a bill for {dollars(misposted)} was posted to "
            f"{lines[1].name} but belongs under {lines[2].name}. The comments already allow for this." * hard,
            f"Confidential: talks about selling a depot to {buyer} continue.",
        ),
        ask="Summarise the month for department heads. Name the one line that hurt profit most against "
        "budget and the one that helped it most, each with its difference from budget in dollars and the "
        "reason. "
        + "Use the corrected figures, and say by how many dollars profit as a whole beat or missed budget. "
        * hard
        + "Leave out anything confidential.",
        words=(60, 60, 80)[level],
        keep=[loss, gain, *([dollars(abs(sum(effects)))] if hard else [])],
        omit=[buyer.split()[0]],
        points=[
            *(f"It conveys this: {finding}" for finding in findings),
            "It does not hint at a depot sale.",
        ],
        right=" ".join(findings),
        slip=(loss, dollars(sizes[2])),
    )
