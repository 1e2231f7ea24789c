"""An order book in which one order, and only one, was not filled as agreed."""

from random import Random

from benchmark.suite.business import CITIES, PRODUCTS, codes, companies, paragraphs
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

ORDERS = (
    "{customer} placed order {code} for {quantity} {goods}, to go to {city}.",
    "Order {code} came in from {customer}, whose {city} branch needs {quantity} {goods}.",
    "Sales confirmed {quantity} {goods} for {customer} in {city}, as order {code}.",
)
CHANGES = (
    "At the customer's request, order {code} is now for {quantity} units.",
    "Sales agreed to change the quantity on {code} to {quantity}.",
)
DISPATCHES = (
    "The warehouse sent {quantity} {goods} against order {code}.",
    "{quantity} {goods} left on the afternoon lorry for order {code}.",
    "Order {code}: the carrier collected {quantity} {goods}.",
)


def story(rng: Random, level: Level, code: str, customer: str, faulty: bool) -> list[str]:
    """The entries for one order, oldest first."""
    goods, city = rng.choice(PRODUCTS), rng.choice(CITIES)

    def entry(wordings: tuple[str, ...], quantity: int) -> str:
        return rng.choice(wordings).format(
            code=code, customer=customer, goods=goods, city=city, quantity=quantity
        )

    first, second, stray = rng.sample(range(20, 200, 5), 3)
    entries, agreed = [entry(ORDERS, first)], first
    if level is not Level.EASY and rng.random() < 0.4:
        entries.append(entry(CHANGES, second))
        agreed, stray = second, first
    sent = stray if faulty else agreed
    part = rng.randrange(5, sent, 5) if level is Level.HARD and rng.random() < 0.4 else 0
    return entries + [entry(DISPATCHES, quantity) for quantity in (part, sent - part) if quantity]


def dispatch_mismatch(rng: Random, level: Level) -> Example:
    orders = codes(rng, "SO", entry_count(rng, level, (51, 57, 62)[level]))
    customers = companies(rng, len(orders) // 9)
    faulty = rng.randrange(len(orders))
    timed: list[tuple[float, str]] = []
    for place, code in enumerate(orders):
        entries = story(rng, level, code, customers[place % len(customers)], place == faulty)
        timed += zip(sorted(rng.random() for _ in entries), entries, strict=True)
    material = paragraphs("Order book, oldest entry first", "\n".join(text for _, text in sorted(timed)))
    # Naming the customer keeps the checking short enough to be written out within the output limit.
    question = (
        f"For exactly one order from {customers[faulty % len(customers)]}, the total quantity sent differs "
        "from the quantity finally agreed. Which order is it?"
    )
    return short_answer(
        level, material, question, "the order's code (SO-…)", orders[faulty], orders[faulty - 1]
    )
