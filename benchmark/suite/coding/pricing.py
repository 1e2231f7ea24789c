"""Pricing rules that apply in order and affect one another."""

from random import Random
from typing import Any

from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem
from benchmark.suite.example import Example, Level

SHOPS = {
    "an office supplier": ("paper", "toner", "furniture"),
    "a catering wholesaler": ("coffee", "cups", "syrup"),
    "a builders' merchant": ("paint", "timber", "fixings"),
    "a workwear shop": ("gloves", "boots", "jackets"),
}


def payable(
    lines: list[dict[str, Any]],
    member: bool,
    offer: tuple[str, int] = ("", 1),
    bulk: tuple[int, int] = (0, 0),
    loyalty: tuple[int, int] = (0, 0),
    voucher: tuple[int, int] = (0, 0),
    levy: tuple[str, int] = ("", 0),
    shipping: tuple[int, int] = (0, 0),
    half: int = 0,
) -> int:
    paid = [line["quantity"] for line in lines]
    offered = [(line["unit_cents"], at) for at, line in enumerate(lines) if line["category"] == offer[0]]
    free = sum(paid[at] for _, at in offered) // offer[1]
    for _, at in sorted(offered):
        taken = min(free, paid[at])
        paid[at] -= taken
        free -= taken
    total: int = 0
    for line, units in zip(lines, paid, strict=True):
        cost = line["unit_cents"] * units
        total += cost - ((cost * bulk[1] + half) // 100 if line["quantity"] >= bulk[0] else 0)
    if member:
        total -= min((total * loyalty[0] + half) // 100, loyalty[1])
    if total >= voucher[0]:
        total -= voucher[1]
    if lines and total < shipping[0]:
        total += shipping[1]
    levied: int = sum(line["quantity"] for line in lines if line["category"] == levy[0])
    return total + levied * levy[1]


def price_order(rng: Random, level: Level) -> Example:
    shop, categories = rng.choice(list(SHOPS.items()))
    offered, levied = rng.sample(categories, 2)
    every, bulk_from, levy = rng.randint(3, 5), rng.choice((6, 8, 10, 12)), rng.randrange(15, 60, 5)
    bulk_percent, percent, cap = rng.choice((5, 10, 15)), rng.choice((5, 10)), rng.randrange(1500, 4000, 500)
    spend, voucher = rng.randrange(15000, 30000, 2500), rng.randrange(1000, 2500, 250)
    free_from, fee = rng.randrange(5000, 12000, 500), rng.randrange(495, 995, 50)
    half, rounded = rng.choice(((0, "rounded down to a cent"), (50, "rounded to a cent, halves up")))
    misrounded = {"half": 49 if half else 50}
    rules = drawn(
        rng,
        level,
        (2, 4, 6),
        Rule("A line costs `unit_cents` times `quantity`. An order with no lines costs 0 in all."),
        Rule(
            f"For every full {every} units of {offered!r} in the order, counted across its lines, one of "
            f"those units is free. The free ones are the cheapest {offered!r} units in the whole order; "
            "between equal prices, those on the earlier line.",
            {"offer": (offered, every)},
            Level.MEDIUM,
        ),
        Rule(
            f"A line whose `quantity`, as ordered, is {bulk_from} or more gets {bulk_percent}% off what it "
            f"costs. Each line's discount is {rounded}.",
            {"bulk": (bulk_from, bulk_percent), "half": half},
            Level.EASY,
            [{"bulk": (bulk_from + 1, bulk_percent)}, misrounded],
        ),
        Rule(
            f"Members get {percent}% off the total so far. That discount is {rounded}, and is at most "
            f"{cap} cents.",
            {"loyalty": (percent, cap), "half": half},
            Level.EASY,
            [{"loyalty": (percent, 2 * cap)}, misrounded],
        ),
        Rule(
            f"If the total so far is at least {spend} cents, take {voucher} cents off.",
            {"voucher": (spend, voucher)},
            Level.EASY,
            [{"voucher": (spend + 1, voucher)}],
        ),
        Rule(
            f"Add {fee} cents for delivery if the total so far is below {free_from} cents.",
            {"shipping": (free_from, fee)},
            Level.EASY,
            [{"shipping": (free_from + 1, fee)}],
        ),
        Rule(
            f"Add a recycling levy of {levy} cents for each unit of {levied!r}.",
            {"levy": (levied, levy)},
            Level.EASY,
        ),
    )

    def line(cents: int, quantity: int) -> dict[str, Any]:
        category = rng.choice((offered, *categories))
        return {"category": category, "unit_cents": cents, "quantity": quantity}

    def draw() -> Arguments:
        if rng.random() < 0.25:
            return [line(rng.choice((spend, free_from)), 1)], rng.random() < 0.3
        quantities = rng.choices((1, 2, 5, bulk_from - 1, bulk_from, bulk_from + 3), k=rng.randint(1, 4))
        return [line(rng.randrange(105, 4000, 5), each) for each in quantities], rng.random() < 0.6

    return problem(
        rng,
        name="order_total",
        brief=f"Write `order_total(lines, member)` for the checkout of {shop}. Each line is a dict with "
        "`category`, `unit_cents` and `quantity`, and `member` says whether the customer is in the loyalty "
        "scheme. Return the amount to pay in whole cents, by applying these steps in order and no others:",
        rules=rules,
        solve=payable,
        draw=draw,
        edges=[
            ([], True),
            ([{"category": offered, "unit_cents": c, "quantity": every - 1} for c in (900, 300, 500)], False),
        ],
    )
