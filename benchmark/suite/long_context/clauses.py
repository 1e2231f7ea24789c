"""A framework agreement whose periods are defined by reference to one another."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import companies, paragraphs, shuffled
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

DUTIES = (
    *("deliver an order", "replace faulty goods", "answer a complaint", "issue a credit note"),
    *("return confidential papers", "report a change of ownership", "renew a lapsed insurance policy"),
    *("provide records for an audit", "collect unsold stock", "confirm a revised price list"),
)
AMENDMENTS = "Amendments, all in force. A reference to a clause or period is to it as amended."
WORDINGS = (
    "The Supplier shall {duty} within {period}.",
    "The time allowed for the Supplier to {duty} is {period}.",
    "When required to {duty}, the Supplier must do so within {period}.",
)


class Clause(NamedTuple):
    number: str
    supplier: str
    duty: str


def cite(rng: Random, clause: Clause, days: int) -> tuple[str, int]:
    """A period that is defined by the clause, whose own period is `days`."""
    source = rng.choice(
        (f"the period in clause {clause.number}", f"the period that {clause.supplier} has to {clause.duty}")
    )
    gap = rng.randint(2, 9)
    options = [(source, days), (f"{gap} days more than {source}", days + gap)]
    if days > 2 * gap:
        options.append((f"{gap} days less than {source}", days - gap))
    if days < 40:
        options.append((f"twice {source}", days * 2))
    return rng.choice(options)


def clause_chain(rng: Random, level: Level) -> Example:
    buyer, *suppliers = companies(rng, 1 + entry_count(rng, level, 29) // len(DUTIES))
    schedules = {
        supplier: [
            Clause(f"{at}.{line}", supplier, duty) for line, duty in enumerate(shuffled(rng, DUTIES), 1)
        ]
        for at, supplier in enumerate(suppliers, 1)
    }
    # A clause cites only one that comes earlier in this order, so references never form a loop.
    order = shuffled(rng, (clause for clauses in schedules.values() for clause in clauses))
    hops = (1, 3, 5)[level]
    periods: dict[Clause, str] = {}
    days: dict[Clause, int] = {}
    for place, clause in enumerate(order):
        if 0 < place <= hops or (place and rng.random() < 0.5):
            cited = order[place - 1 if place <= hops else rng.randrange(place)]
            periods[clause], days[clause] = cite(rng, cited, days[cited])
        else:
            days[clause] = rng.randint(10, 60)
            periods[clause] = f"{days[clause]} days"

    def wording(clause: Clause, period: str) -> str:
        return rng.choice(WORDINGS).format(duty=clause.duty, period=period)

    amended = [rng.choice(order[1:hops]), *rng.sample(order[hops + 1 :], 11)] if level is Level.HARD else []
    amendments = [
        f"Clause {clause.number} is replaced by: {wording(clause, periods[clause])}"
        for clause in shuffled(rng, amended)
    ]
    periods |= {clause: f"{days[clause] + rng.randint(3, 20)} days" for clause in amended}
    material = paragraphs(
        f"Framework agreement of {buyer}. In each schedule, the Supplier is the company in its title.",
        *(
            "\n".join(
                [
                    f"Schedule {at}: {supplier}",
                    *(f"{each.number} {wording(each, periods[each])}" for each in clauses),
                ]
            )
            for at, (supplier, clauses) in enumerate(schedules.items(), 1)
        ),
        "\n".join([AMENDMENTS, *amendments]) if amendments else "",
    )
    asked = order[hops]
    question = (
        f"Under the agreement as it now stands, how many days does {asked.supplier} have to {asked.duty}?"
    )
    return short_answer(level, material, question, "the number of days", days[asked], days[asked] + 5)
