"""A call centre's notes, in which the calls that fit a description are to be counted."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import PRODUCTS, companies, paragraphs, shuffled
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

REASONS = {
    "a late delivery": (
        "rang because the {} promised for last week have still not come.",
        "wanted to know why the {} are four days overdue.",
        "has no quarrel with the bill, but says that the {} arrived a week behind schedule.",
    ),
    "damaged goods": (
        "reported that several of the {} were cracked when unpacked.",
        "says the {} came on time, but crushed and unusable.",
        "sent photographs of {} with dents and broken parts.",
    ),
    "being overcharged": (
        "was billed twice for one order of {}.",
        "says the invoice for the {} is higher than the price we quoted.",
        "found the {} in perfect condition, but the agreed discount missing from the bill.",
    ),
    "placing a new order": (
        "wants to buy another batch of {}.",
        "was pleased with the last delivery and asked for forty more {}.",
        "would like to order {} for a new branch.",
    ),
}
OUTCOMES = {
    False: (
        "The agent settled it during the call.",
        "A supervisor was offered but not needed, and the matter is closed.",
        "It was dealt with on the spot, with nothing left to do.",
    ),
    True: (
        "The agent could not settle it and passed it to a supervisor.",
        "It was nearly closed, but in the end a supervisor had to take it over.",
        "The call was handed up to the supervisor on duty.",
    ),
}


class Call(NamedTuple):
    customer: str
    reason: str
    escalated: bool


def call_count(rng: Random, level: Level) -> Example:
    count = entry_count(rng, level, 38)
    customers = companies(rng, (12, 14, 28)[level])
    # In the hardest logs, customers are renamed part of the way through.
    renamed = dict(zip(customers[:4], customers[-4:], strict=True)) if level is Level.HARD else {}
    customers = customers[: len(customers) - len(renamed)]
    sought = Call(customers[0], rng.choice(list(REASONS)), True)

    def draw(customer: str) -> Call:
        return Call(customer, rng.choice(list(REASONS)), rng.random() < 0.5)

    def fits(call: Call) -> bool:
        return call[: level + 1] == sought[: level + 1]

    answer = rng.randint(2, (7, 9, 10)[level])
    calls = [call for call in (draw(rng.choice(customers)) for _ in range(count)) if not fits(call)]
    calls += [Call._make(sought[: level + 1] + draw("")[level + 1 :]) for _ in range(answer)]
    renamings = dict(zip(rng.sample(range(count // 4, count * 3 // 4), len(renamed)), renamed, strict=True))
    names, lines = {customer: customer for customer in customers}, []
    for number, call in enumerate(shuffled(rng, calls), 1):
        if former := renamings.get(number):
            names[former] = renamed[former]
            lines.append(f"Note: {former} has changed its name to {renamed[former]}.")
        reason = rng.choice(REASONS[call.reason]).format(rng.choice(PRODUCTS))
        lines.append(f"Call {number}: {names[call.customer]} {reason} {rng.choice(OUTCOMES[call.escalated])}")
    question = (
        f"How many of the calls came from {sought.customer}?",
        f"How many calls from {sought.customer} were about {sought.reason}?",
        f"How many calls from the customer now called {names[sought.customer]}, under any name, were about "
        f"{sought.reason} and were passed to a supervisor?",
    )[level]
    material = paragraphs("Customer service call notes", "\n".join(lines))
    return short_answer(level, material, question, "the number", answer, answer - 1)
