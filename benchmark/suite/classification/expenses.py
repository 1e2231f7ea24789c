"""Expense claims, decided by the first rule of a policy that applies."""

from datetime import date, timedelta
from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, codes, companies, listed, long_date, paragraphs, some_weekday
from benchmark.suite.classification.labels import balanced, label_each, one_label
from benchmark.suite.example import Example, Level

LABELS = ("reject", "return", "escalate", "approve")
UNITS = {"Hotel": "night", "Dinner": "person", "Car hire": "day"}
PROOFS = {
    "Receipt attached.": True,
    "No receipt.": False,
    "The receipt was mislaid, but has been found and is enclosed.": True,
    "A card statement is enclosed in place of the receipt.": False,
}
CONSENTS = {
    "": False,
    "A director agreed to the cost before the trip.": True,
    "A director agreed to the cost after the trip.": False,
    "A team leader agreed to the cost before the trip.": False,
}
DOLLARS_PER_EURO = 1.2


class Claim(NamedTuple):
    category: str
    units: int
    city: str
    amount: int
    in_euros: bool
    spent: date
    days_later: int
    proof: str
    consent: str

    def text(self, level: Level) -> str:
        amount = f"{'€' if self.in_euros else '$'}{self.amount:,}"
        if level is Level.EASY:
            return f"{self.category}, {amount}, submitted after {self.days_later} days. {self.proof}"
        units = f"{self.units} {UNITS[self.category]}s".replace("persons", "people")
        return (
            f"{self.category} in {self.city}, {units}, {amount} in all. Paid on {long_date(self.spent)}, "
            f"submitted on {long_date(self.spent + timedelta(self.days_later))}. {self.proof} {self.consent}"
        ).strip()


class Policy:
    def __init__(self, rng: Random, level: Level) -> None:
        self.rng, self.level = rng, level
        self.days = rng.choice((30, 45, 60))
        self.limits = {category: rng.randrange(60, 200, 20) for category in UNITS}
        if level is Level.EASY:
            self.limits = dict.fromkeys(UNITS, rng.randrange(100, 500, 100))
        self.cities = rng.sample(CITIES, 4)
        self.dear_cities = self.cities[:2] if level is Level.HARD else []

    def draw(self) -> Claim:
        rng, easy, hard = self.rng, self.level is Level.EASY, self.level is Level.HARD
        category, units = rng.choice(list(UNITS)), 1 if easy else rng.randint(2, 5)
        in_euros = hard and rng.random() < 0.6
        # No share puts a claim exactly on a limit.
        share = rng.choice((0.5, 0.7, 1.6, 2) if easy else (0.85, 0.95, 1.05, 1.15, 1.35))
        amount = round(self.limits[category] * units * share / (DOLLARS_PER_EURO if in_euros else 1))
        return Claim(
            category,
            units,
            rng.choice(self.cities),
            amount,
            in_euros,
            some_weekday(rng),
            self.days + rng.choice((-25, -20, 30) if easy else (-9, -4, -2, 2, 5)),
            rng.choice(list(PROOFS)[: 2 if easy else None]),
            rng.choice(list(CONSENTS)) if hard else "",
        )

    def decide(self, claim: Claim) -> str:
        if claim.days_later > self.days:
            return "reject"
        if not PROOFS[claim.proof]:
            return "return"
        dollars = claim.amount * (DOLLARS_PER_EURO if claim.in_euros else 1)
        limit = self.limits[claim.category] * claim.units * (1.25 if claim.city in self.dear_cities else 1)
        return "escalate" if dollars > limit and not CONSENTS[claim.consent] else "approve"

    def text(self) -> str:
        limits = [f"{name.lower()} ${limit} per {UNITS[name]}" for name, limit in self.limits.items()]
        easy = self.level is Level.EASY
        rules = [
            "The first rule that applies decides a claim.",
            f"1. Submitted more than {self.days} days after payment: reject.",
            f"2. No receipt{'' if easy else ' (no other document will do)'}: return.",
            f"3. Over ${self.limits['Hotel']}: escalate." if easy else "3. Over the limit: escalate.",
            "4. Otherwise: approve.",
            "" if easy else f"The limits are {listed(limits)}.",
        ]
        if self.dear_cities:
            rules.append(
                f"Limits are 25% higher in {listed(self.dear_cities)}. Euros are converted at "
                f"${DOLLARS_PER_EURO:.2f} each. Rule 3, and no other, is waived if a director agreed to the "
                "cost in advance."
            )
        return "\n".join(filter(None, rules))


def expense_decision(rng: Random, level: Level) -> Example:
    policy = Policy(rng, level)
    claims = {
        code: balanced(rng, LABELS, policy.draw, policy.decide)
        for code in codes(rng, "EXP", (1, 3, 5)[level])
    }
    material = paragraphs(
        f"{companies(rng, 1)[0]} expenses policy\n{policy.text()}",
        "\n".join(f"Claim {code}: {claim.text(level)}" for code, claim in claims.items()),
    )
    decisions = {code: policy.decide(claim) for code, claim in claims.items()}
    if level is Level.EASY:
        [decision] = decisions.values()
        return one_label(level, material, "Decide the claim under the policy.", LABELS, decision)
    return label_each(material, "Decide each claim under the policy.", LABELS, decisions)
