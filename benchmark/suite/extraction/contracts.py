"""A service agreement with amendments, of which only some are in force."""

from datetime import timedelta
from random import Random
from typing import NamedTuple

from benchmark.suite.business import companies, long_date, paragraphs, shuffled, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record


class Term(NamedTuple):
    meaning: str
    unit: str
    values: range
    wordings: tuple[str, ...]


TERMS = {
    "monthly_fee": Term(
        "the fee for one month in dollars",
        "${:,}",
        range(1200, 9000, 50),
        ("The Customer shall pay a fee of {} a month.", "The monthly charge for the Services is {}."),
    ),
    "notice_days": Term(
        "the days of notice that the Customer must give to end the agreement",
        "{} days",
        range(30, 125, 5),
        (
            "The Customer may end this Agreement by giving {} of written notice.",
            "The Customer may withdraw from this Agreement {} after telling the Provider so in writing.",
        ),
    ),
    "payment_days": Term(
        "the days allowed for paying an invoice",
        "{} days",
        range(10, 65, 5),
        ("Each invoice is payable within {}.", "The Customer has {} in which to settle an invoice."),
    ),
    "liability_cap": Term(
        "the limit of the Provider's liability in dollars",
        "{} times the monthly fee then in force",
        range(3, 19),
        ("The Provider's liability is limited to {}.", "Damages owed by the Provider shall not exceed {}."),
    ),
    "provider_notice": Term(
        "", "{} days", range(90, 200, 10), ("The Provider may end this Agreement by giving {} of notice.",)
    ),
    "dispute": Term("", "{} days", range(5, 35, 5), ("An invoice may be disputed within {} of receipt.",)),
    "set_up": Term("", "${:,}", range(500, 5000, 100), ("A single set-up charge of {} is due on signing.",)),
}
SERVICES = ("cleaning", "payroll", "catering", "equipment maintenance", "archiving", "translation")
SIGNED = "Signed by both parties."
UNSIGNED = ("Signed by the Provider; the Customer's signature is awaited.", "Draft for discussion, unsigned.")


def contract_terms(rng: Random, level: Level) -> Example:
    provider, customer = companies(rng, 2)
    start = some_weekday(rng)
    names = shuffled(rng, list(TERMS)[:3] if level is Level.EASY else TERMS)
    asked = [name for name in TERMS if name in names and TERMS[name].meaning]
    # Each amendment takes a value that its clause has not had before.
    unused = {name: shuffled(rng, TERMS[name].values) for name in names}
    original = {name: unused[name].pop() for name in names}
    clauses = [
        f"{number}. {rng.choice(TERMS[name].wordings).format(TERMS[name].unit.format(original[name]))}"
        for number, name in enumerate(names, 1)
    ]
    count = (0, 2, 5)[level]
    today = start + timedelta(60 * count + 45)
    fates = shuffled(rng, ("in force", "in force", "unsigned", "future", "revoked")[:count])
    current, amendments, revocations = dict(original), [], []
    for number, fate in enumerate(fates, 1):
        changes = {name: unused[name].pop() for name in (*rng.sample(asked, 2), rng.choice(list(TERMS)[4:]))}
        effective = (
            today + timedelta(rng.randint(3, 20)) if fate == "future" else start + timedelta(60 * number)
        )
        edits = " ".join(
            f"In clause {names.index(name) + 1}, the figure becomes {value:,}."
            for name, value in shuffled(rng, changes.items())
        )
        status = rng.choice(UNSIGNED) if fate == "unsigned" else SIGNED
        amendments.append(f"Amendment {number}, effective {long_date(effective)}\n{edits}\n{status}")
        if fate == "in force":
            current |= changes
        elif fate == "revoked":
            revocations.append(
                f"Side letter, effective {long_date(today - timedelta(12))}\nAmendment {number} is revoked, "
                f"and the Agreement is to be read as if it had never been made.\n{SIGNED}"
            )
    request = "Extract the terms of this agreement."
    if amendments:
        current["liability_cap"] *= current["monthly_fee"]
        request = (
            f"Extract the terms in force on {long_date(today)}. A change counts only if both parties have "
            "signed it and it has taken effect."
        )
    material = paragraphs(
        f"Agreement for {rng.choice(SERVICES)} services between {provider} (the Provider) and {customer} "
        f"(the Customer), made on {long_date(start)}",
        "\n".join(clauses),
        *amendments,
        *revocations,
    )
    fields = {name: Field(f"{TERMS[name].meaning}, as an integer", current[name]) for name in asked}
    mistakes = original if amendments else {"monthly_fee": 12 * original["monthly_fee"]}
    return record(material, request, fields, **mistakes)
