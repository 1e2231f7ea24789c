"""One call whose arguments are objects within lists within objects."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import (
    CITIES,
    PRODUCTS,
    codes,
    listed,
    long_date,
    paragraphs,
    shuffled,
    some_monday,
    table,
)
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    DATE,
    FLAG,
    TEXT,
    WHOLE,
    Json,
    acting,
    array,
    call,
    one_of,
    record,
    request,
    tool,
    user,
)

TERMS = {
    "prepaid": "They will pay up front.",
    "net_30": "They get thirty days to pay.",
    "on_delivery": "They will pay the driver.",
}
UNLOADING = {True: "They have no forklift there, so send a tail lift.", False: "No tail lift is needed."}


def tools(cities: list[str]) -> list[Json]:
    delivery = record(city=one_of(sorted(cities)), day=DATE, tail_lift=FLAG)
    shipment = record(delivery=delivery, lines=array(record(sku=TEXT, units=WHOLE)))
    fields = {"customer": record(account_id=TEXT, terms=one_of(TERMS)), "shipments": array(shipment)}
    return [
        tool("create_order", "Place a firm order, with one shipment for each address.", **fields),
        tool("create_quote", "Offer prices for a possible order. Nothing is shipped.", **fields),
    ]


def nested_arguments(rng: Random, level: Level) -> Example:
    products, cities = rng.sample(PRODUCTS, 4 + level), rng.sample(CITIES, 3)
    skus = dict(zip(products, codes(rng, "SKU", len(products)), strict=True))
    boxes = {product: rng.choice((4, 6, 10, 12)) for product in products}
    [account], terms, monday = codes(rng, "ACC", 1), rng.choice(list(TERMS)), some_monday(rng)
    loads: list[dict[str, int]] = []
    shipments, parts = [], []
    for place, city in enumerate(cities[: level + 1]):
        load, wishes = {}, []
        for product in rng.sample(products[1:], 2 if place or not level else 3):
            number, boxed = rng.randint(2, 9), level > Level.EASY and rng.random() < 0.5
            load[product] = number * boxes[product] if boxed else number
            wishes.append(f"{number} {'boxes of ' if boxed else ''}{product}")
        if place == 2:
            dropped, doubled, kept = shuffled(rng, loads[0])
            load = {doubled: 2 * loads[0][doubled], kept: loads[0][kept]}
            wishes = [f"the same goods as {cities[0]}, but no {dropped} and twice as many {doubled}"]
        day, tail_lift = monday + timedelta(rng.randrange(5)), rng.random() < 0.5
        parts.append(f"To {city}, on {long_date(day)}: {listed(wishes)}. {UNLOADING[tail_lift]}")
        loads.append(load)
        shipments.append({"city": city, "day": str(day), "tail_lift": tail_lift})
    if level is Level.HARD:
        topped_up = rng.choice(list(loads[1]))
        loads[1][topped_up] += boxes[topped_up]
        parts.append(f"They have just rung again: add one more box of {topped_up} for {cities[1]}.")
    name, opening = rng.choice(
        (
            ("create_order", f"Account {account} has confirmed the following, so please put it through."),
            ("create_quote", f"Account {account} is not ready to commit, but wants our prices for this."),
        )
    )
    rules = paragraphs(
        "Give quantities in single units, with one line for each SKU in a shipment. The catalogue is:",
        table(
            ("SKU", "Item", "Units in a box"), ((skus[each], each, boxes[each]) for each in sorted(products))
        ),
    )
    customer = {"account_id": account, "terms": terms}
    lines = [[{"sku": skus[product], "units": units} for product, units in load.items()] for load in loads]
    right = [{"delivery": delivery, "lines": each} for delivery, each in zip(shipments, lines, strict=True)]
    wrong = [right[0] | {"lines": lines[0][1:]}, *right[1:]]
    return acting(
        request(rng, "sales", rules, tools(cities), [user(paragraphs(f"{opening} {TERMS[terms]}", *parts))]),
        [call(name, customer=customer, shipments=right)],
        [call(name, customer=customer, shipments=wrong)],
    )
