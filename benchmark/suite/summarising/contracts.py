"""What has really changed between two drafts of a contract."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import companies, paragraphs
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import writing


class Clause(NamedTuple):
    """`terms` run from worst to best for the customer. A bar divides two ways of saying the same."""

    subject: str
    wording: str
    rewording: str
    terms: tuple[str, ...]


CLAUSES = (
    Clause(
        "payment period",
        "The Customer shall pay each invoice within {} of receipt.",
        "Invoices fall due {} after the Customer receives them.",
        ("14 days|two weeks", "28 days|four weeks", "42 days|six weeks"),
    ),
    Clause(
        "cap on price rises",
        "The Supplier may raise its fees by at most {} a year.",
        "In no year shall the fees rise by more than {}.",
        ("8%|eight per cent", "5%|five per cent", "3%|three per cent"),
    ),
    Clause(
        "notice to leave",
        "The Customer may end this agreement by giving notice of {}.",
        "Notice of {} from the Customer ends this agreement.",
        ("12 months|one year", "6 months|half a year", "3 months|three months"),
    ),
    Clause(
        "liability limit",
        "The Supplier's total liability is limited to {}.",
        "The Supplier shall not be liable for more than {} in total.",
        (
            "$50,000|fifty thousand dollars",
            "$250,000|a quarter of a million dollars",
            "$500,000|half a million dollars",
        ),
    ),
    Clause(
        "repair time",
        "The Supplier shall repair a fault within {} of its being reported.",
        "Once a fault is reported, the Supplier has {} to repair it.",
        ("72 hours|three days", "48 hours|two days", "24 hours|one day"),
    ),
    Clause(
        "warranty",
        "The Supplier warrants its work for {} from completion.",
        "For {} after completion, work is under the Supplier's warranty.",
        ("6 months|half a year", "12 months|one year", "24 months|two years"),
    ),
    Clause(
        "travel costs",
        "The Supplier's travel costs are borne by {}.",
        "It falls to {} to meet the Supplier's travel costs.",
        (
            "the Customer|the Customer alone",
            "both parties equally|the two parties, half each,",
            "the Supplier|the Supplier alone",
        ),
    ),
    Clause(
        "subcontracting",
        "The Supplier may subcontract {}.",
        "Subcontracting by the Supplier is allowed {}.",
        ("without restriction|freely", "only with the Customer's consent|only if the Customer agrees"),
    ),
    Clause(
        "ownership of reports",
        "Reports produced under this agreement belong to {}.",
        "Ownership of reports produced under this agreement rests with {}.",
        ("the Supplier", "the Customer"),
    ),
    Clause(
        "audit right",
        "The Customer may audit the Supplier {}.",
        "The Supplier shall submit to the Customer's audit {}.",
        ("once a year|annually", "once a quarter|quarterly", "once a month|monthly"),
    ),
)


def contract_changes(rng: Random, level: Level) -> Example:
    clauses = rng.sample(CLAUSES, (3, 6, 10)[level])
    changed = rng.sample(clauses, rng.randint(*((1, 1), (2, 3), (3, 5))[level]))
    sections = sorted(rng.sample(range(3, 20), len(clauses)))
    ours, theirs, changes, keep, omit = [], [], [], [], []
    for section, clause in zip(sections, clauses, strict=True):
        number = f"{section}.{rng.randint(1, 4)}"
        old, new = rng.sample(range(len(clause.terms)), 2)
        before, after = (clause.terms[at].split("|") for at in (old, new if clause in changed else old))
        wording = clause.rewording if level else clause.wording
        ours.append(f"{number} {clause.wording.format(before[0])}")
        theirs.append(f"{number} {wording.format(after[-1] if level is Level.HARD else after[0])}")
        if clause in changed:
            keep.append(number)
            effect = "better" if new > old else "worse"
            changes.append(f"{number}, {clause.subject}: was {before[0]}, now {after[0]}; {effect} for us.")
        else:
            omit.append(number)
    [supplier] = companies(rng, 1)
    service = rng.choice(("lift maintenance", "IT support", "equipment calibration", "building security"))
    return writing(
        material=paragraphs(
            f"Our draft of the {service} agreement:\n" + "\n".join(ours),
            f"The draft that {supplier} sent back:\n" + "\n".join(theirs),
        ),
        ask="We are the Customer. Summarise for our buyer what the Supplier has changed in substance. For "
        "each change give the clause number, the old and the new term, and whether it is better or worse for "
        "us. Do not cite any clause whose meaning is the same, even if it has been reworded.",
        words=30 + 25 * (1, 3, 5)[level],
        keep=keep,
        omit=omit,
        points=[*(f"It conveys this: clause {change}" for change in changes), "It reports no other change."],
        right="\n".join(f"Clause {change}" for change in changes),
        slip=(f"Clause {keep[0]},", f"Clause {omit[0]},"),
    )
