"""A directory of suppliers, to be searched for the best one that meets every condition."""

from dataclasses import dataclass
from random import Random

from benchmark.suite.business import CITIES, PRODUCTS, companies, paragraphs, shuffled
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

TRADES = (
    "{name} of {city} supplies {goods}.",
    "{name} is a family firm in {city} that makes {goods}.",
    "{name}, based in {city}, sells {goods}, having given up {former} last year.",
)
MINIMUMS = (
    "It takes no order below ${:,}.",
    "The smallest order that it accepts is ${:,}.",
    "Orders must come to at least ${:,}.",
)
CERTIFICATES = {
    True: (
        "It holds a current quality certificate.",
        "Its quality certificate lapsed once, but has been renewed and is valid.",
        "Our auditor saw its quality certificate, which has two years to run.",
    ),
    False: (
        "Its quality certificate has expired.",
        "It has applied for a quality certificate, and is waiting to hear.",
        "It held a quality certificate until the spring, when that was withdrawn.",
    ),
}
REMARKS = (
    "Buyers describe the account team as slow to answer but accurate.",
    "Invoices arrive monthly and are seldom queried.",
    "Samples are free on request, and packaging is taken back.",
    "We have dealt with it for some years without a serious dispute.",
    "Prices are reviewed every January, with a month's warning.",
)
LEAD_DAYS = (5, 7, 10, 12, 14, 18, 21, 25, 28, 35)


@dataclass
class Supplier:
    name: str
    goods: str
    minimum: int
    days: int
    certified: bool
    barred: bool = False

    def profile(self, rng: Random) -> str:
        former = rng.choice([each for each in PRODUCTS if each != self.goods])
        weeks, odd_days = divmod(self.days, 7)
        lead = f"{self.days} days" if odd_days else ("a week" if weeks == 1 else f"{weeks} weeks")
        facts = (
            rng.choice(MINIMUMS).format(self.minimum),
            f"Delivery takes {lead}.",
            rng.choice(CERTIFICATES[self.certified]),
            *rng.sample(REMARKS, 2),
        )
        trade = rng.choice(TRADES).format(
            name=self.name, city=rng.choice(CITIES), goods=self.goods, former=former
        )
        return " ".join([trade, *shuffled(rng, facts)])


def supplier_search(rng: Random, level: Level) -> Example:
    names = companies(rng, entry_count(rng, level, 76))
    minimums = rng.sample(range(200, 5000, 10), len(names))
    suppliers = [
        Supplier(name, PRODUCTS[place % len(PRODUCTS)], minimum, rng.choice(LEAD_DAYS), rng.random() < 0.6)
        for place, (name, minimum) in enumerate(zip(names, minimums, strict=True))
    ]
    goods, within = rng.choice(PRODUCTS), rng.choice((13, 16, 20))
    rivals = sorted((each for each in suppliers if each.goods == goods), key=lambda each: each.minimum)
    *cheaper, best = rivals[: rng.randint(2, (2, 4, 7)[level])]
    best.certified, best.days = True, rng.choice([days for days in LEAD_DAYS if days < within])
    flaws = shuffled(rng, ("certificate", "lead time", "barred") * 2) if level is Level.HARD else []
    for place, rival in enumerate(cheaper):
        flaw = flaws[place] if flaws else "certificate"
        rival.certified, rival.barred = flaw != "certificate", flaw == "barred"
        rival.days = rng.choice([days for days in LEAD_DAYS if (days > within) == (flaw == "lead time")])
    entries = [each.profile(rng) for each in shuffled(rng, suppliers)]
    if level is Level.HARD:
        others = rng.sample([each for each in suppliers if each.goods != goods], 8)
        for barred in (*others, *(each for each in cheaper if each.barred)):
            notice = f"Notice from Procurement: {barred.name} is barred from receiving orders."
            entries.insert(rng.randrange(len(entries)), notice)
    material = paragraphs("Supplier directory", *entries)
    if level is Level.EASY:
        question = f"What is the minimum order value of {best.name}?"
        return short_answer(
            level, material, question, "the number of dollars", best.minimum, cheaper[0].minimum
        )
    conditions = f", deliver within {within} days and are not barred" if level is Level.HARD else ""
    question = (
        f"Of the current suppliers of {goods} that hold a valid quality certificate{conditions}, which "
        "has the lowest minimum order?"
    )
    return short_answer(level, material, question, "the supplier's full name", best.name, cheaper[0].name)
