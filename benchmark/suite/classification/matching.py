"""The three-way match of accounts payable: an invoice against its order and what was received."""

from dataclasses import dataclass
from random import Random

from benchmark.suite.business import PRODUCTS, codes, companies, money, paragraphs, shuffled, table
from benchmark.suite.classification.labels import defined, one_label
from benchmark.suite.example import Example, Level

LABELS = {
    "unordered": "it bills for a product that is not on the order",
    "quantity": "it bills for more units of an ordered product than were accepted",
    "price": "its price for a single unit is more than 2% above the order's",
    "account": "it asks for payment to a bank account other than the one on the order",
    "clear": "none of these",
}


@dataclass
class Line:
    name: str
    ordered: int
    price: int
    delivered: int
    refused: int
    billed: int
    billed_price: int
    pack: int


def sound_line(rng: Random, name: str, level: Level) -> Line:
    """Differences that are allowed give the real fault somewhere to hide."""
    pack = rng.choice((1, 4, 6)) if level is Level.HARD else 1
    ordered, price = rng.randint(8, 20) * pack, rng.randint(10, 90) * 100
    short, refused = (rng.randint(0, level) * pack for _ in range(2))
    billed_price = price + rng.choice((0, 0, -3, 1)) * price // 100 * min(level, 1)
    return Line(name, ordered, price, ordered - short, refused, ordered - short - refused, billed_price, pack)


def receipts(rng: Random, lines: list[Line], level: Level) -> str:
    if level is Level.EASY:
        return f"Received and accepted: {lines[0].delivered} {lines[0].name}"
    notes = []
    for line in lines:
        early = rng.randint(1, line.billed // 2) if level is Level.HARD and rng.random() < 0.6 else 0
        damage = f", of which {line.refused} refused as damaged" if line.refused else ""
        notes.append(f"- {line.delivered - early} {line.name}{damage}")
        notes += [f"- {early} {line.name}, in a separate delivery"] if early else []
    return "\n".join(["Goods received (accepted unless noted)", *shuffled(rng, notes)])


def invoice_match(rng: Random, level: Level) -> Example:
    stranger, *names = rng.sample(PRODUCTS, (2, 4, 7)[level])
    lines = [sound_line(rng, name, level) for name in names]
    label, faulty = rng.choice(list(LABELS)), rng.choice(lines)
    account = payee = f"{rng.randint(1000, 9999)} {rng.randint(1000, 9999)}"
    received, extras = receipts(rng, lines, level), []
    match label:
        case "unordered":
            extras.append(sound_line(rng, stranger, level))
        case "quantity":
            faulty.billed += faulty.refused or faulty.pack * (10 if level is Level.EASY else 1)
        case "price":
            faulty.billed_price = faulty.price * (150, 108, 104)[level] // 100
        case "account":
            place = rng.randint(5, 8)
            payee = f"{account[:place]}{(int(account[place]) + rng.randint(1, 9)) % 10}{account[place + 1 :]}"
    ordered = [(line.name.capitalize(), line.ordered, money(line.price)) for line in lines]
    billed = [
        (
            line.name.capitalize() + (f", pack of {line.pack}" if line.pack > 1 else ""),
            line.billed // line.pack,
            money(line.billed_price * line.pack),
        )
        for line in shuffled(rng, lines + extras)
    ]
    header = ("Item", "Quantity", "Price each")
    material = paragraphs(
        f"Order {codes(rng, 'PO', 1)[0]} to {companies(rng, 1)[0]}, bank account {account}\n"
        + table(header, ordered),
        received,
        f"Invoice {codes(rng, 'INV', 1)[0]}\n{table(header, billed)}\nPlease pay to account {payee}.",
    )
    question = f"Classify the invoice. It has at most one of these faults.\n{defined(LABELS)}"
    return one_label(level, material, question, LABELS, label)
