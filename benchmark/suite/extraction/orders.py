"""An order by email, changed in later messages that the supplier may accept or refuse."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import (
    CITIES,
    PRODUCTS,
    codes,
    companies,
    listed,
    long_date,
    paragraphs,
    some_monday,
)
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record

OPENINGS = ("Please send us", "We would like to order", "Please supply", "Kindly book")
ACCEPTANCES = (
    "That is done.",
    "No problem, the order is updated.",
    "It was tight, but the warehouse has made the change.",
    "I did not expect that to be possible, but it has gone through.",
)
REFUSALS = (
    "I am sorry, we cannot make that change. The order stays as it was before your last message.",
    "I tried, but the warehouse turned that last request down.",
    "I would gladly have agreed, but my manager has refused this change.",
)
Basket = dict[str, int]


def change(rng: Random, basket: Basket, unused: list[str]) -> tuple[str, Basket]:
    """A request, and the order as it would be if the supplier agreed."""
    item, other = rng.sample(list(basket), 2)
    new, count, boxes = unused.pop(), rng.randint(3, 15), rng.randint(2, 6)
    have = basket[item]
    rest = {name: quantity for name, quantity in basket.items() if name != item}
    options = [
        (f"Please make it {have + count} {item} in all.", basket | {item: have + count}),
        (f"We need another {count} {item} on top of those on order.", basket | {item: have + count}),
        (f"Could you double the {item}?", basket | {item: have * 2}),
        (f"Please add {boxes} boxes of {new}, at 12 to a box.", basket | {new: boxes * 12}),
        (f"Instead of the {item}, send the same number of {new}.", rest | {new: have}),
    ]
    if have > count:
        options.append((f"We can manage with {count} fewer {item}.", basket | {item: have - count}))
    if have != basket[other]:
        matched = basket | {item: basket[other]}
        options.append((f"Change the number of {item} to match the number of {other}.", matched))
    if len(basket) > 2:
        options.append((f"We found enough {item} in our store, so take those off.", rest))
    return rng.choice(options)


def order_thread(rng: Random, level: Level) -> Example:
    buyer, seller = companies(rng, 2)
    city, office, new_city = rng.sample(CITIES, 3)
    unused = rng.sample(PRODUCTS, len(PRODUCTS))
    skus = dict(zip(PRODUCTS, codes(rng, "SKU", len(PRODUCTS)), strict=True))
    basket = first = {unused.pop(): rng.randint(10, 60) for _ in range((1, 3, 4)[level])}
    wanted = listed([f"{quantity} {name} ({skus[name]})" for name, quantity in basket.items()])
    order = f"{rng.choice(OPENINGS)} {wanted}. Deliver to our {city} site, and send the invoice to {office}."
    if level is Level.EASY:
        [(name, quantity)] = basket.items()
        fields = {
            "sku": Field("the product code, with its prefix", skus[name]),
            "quantity": Field("how many are ordered, as an integer", quantity),
            "city": Field("the city that the goods go to", city),
        }
        return record(f"From: {buyer}\nTo: {seller}\n\n{order}", "Extract the order.", fields, city=office)

    exchanges = [(order, "Thank you, your order is booked.")]
    rounds = 7 if level is Level.HARD else 3
    refused = rng.sample(range(rounds), rounds // 3)
    for number in range(rounds):
        request, changed = change(rng, basket, unused)
        exchanges.append((request, rng.choice(REFUSALS if number in refused else ACCEPTANCES)))
        basket = basket if number in refused else changed
    moved = rng.random() < 0.5
    redirection = f"Could the goods go to {new_city} instead?", rng.choice(ACCEPTANCES if moved else REFUSALS)
    exchanges.insert(rng.randint(1, rounds), redirection)
    monday = some_monday(rng)
    days = [long_date(monday + timedelta(number)) for number in range(12) if number % 7 < 5]
    emails = [
        f"From: {sender}\nSent: {day}, {hour}:{rng.randint(10, 59)}\n{text}"
        for day, exchange in zip(days, exchanges, strict=False)
        for sender, hour, text in zip((buyer, seller), (10, 15), exchange, strict=True)
    ]
    catalogue = "Product codes: " + "; ".join(f"{name} {sku}" for name, sku in skus.items())

    def items(ordered: Basket) -> list[dict[str, str | int]]:
        return [{"sku": skus[name], "quantity": quantity} for name, quantity in ordered.items()]

    fields = {
        "city": Field("the city that the goods go to", new_city if moved else city),
        "items": Field(
            'a list with one object for each product still on order: "sku" (its code, with the prefix) and '
            '"quantity" (single units, as an integer)',
            items(basket),
        ),
    }
    material = paragraphs(*(emails[::-1] if level is Level.HARD else emails), catalogue)
    request = "Extract the order as it finally stands. A change counts only if the supplier accepted it."
    return record(material, request, fields, items=items(first), city=city if moved else new_city)
