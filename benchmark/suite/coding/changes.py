"""New rules for existing code, whose other behaviour is stated only by the code."""

from datetime import date, timedelta
from random import Random
from typing import Any

from benchmark.suite.coding.problem import Arguments, Rule, block, drawn, problem
from benchmark.suite.example import Example, Level

EXISTING = '''
def pick_stock(batches, wanted, today):
    """Which batches an order is picked from, as (batch id, units). Dates are 'YYYY-MM-DD'."""
    usable = [batch for batch in batches if batch["status"] != {blocked!r} and batch["expires"] > today]
    usable.sort(key=lambda batch: (batch[{order!r}], batch["id"]))
    picks = []
    for batch in usable:
        units = min(wanted, batch["units"] - batch["reserved"])
        if units > 0:
            picks.append((batch["id"], units))
            wanted -= units
    return picks
'''
GOODS = ("dairy", "pharmacy", "adhesives", "bakery", "cosmetics", "pet food")


def picked(
    batches: list[dict[str, Any]],
    wanted: int,
    today: str,
    blocked: str,
    order: str,
    shelf_life: int = 1,
    first: str = "",
    case: int = 1,
    single: bool = False,
    most: int = 99,
    fill: int = 0,
) -> list[tuple[str, int]]:
    earliest = (date.fromisoformat(today) + timedelta(days=shelf_life)).isoformat()
    usable = [batch for batch in batches if batch["status"] != blocked and batch["expires"] >= earliest]
    usable.sort(key=lambda batch: (batch["status"] != first, batch[order], batch["id"]))
    stock = [(batch["id"], (batch["units"] - batch["reserved"]) // case * case) for batch in usable]
    left = target = wanted + -wanted % case
    enough = [each for each in stock if each[1] >= target]
    if single and enough:
        stock = [min(enough, key=lambda each: each[1])]
    picks: list[tuple[str, int]] = []
    for name, units in stock:
        if min(left, units) > 0 and len(picks) < most:
            picks.append((name, min(left, units)))
            left -= min(left, units)
    return picks if (target - left) * 100 >= wanted * fill else []


def change_code(rng: Random, level: Level) -> Example:
    existing = {"blocked": rng.choice(("held", "damaged")), "order": rng.choice(("received", "expires"))}
    first, shelf_life = rng.choice(("clearance", "returned")), rng.choice((7, 14, 30))
    case, most, fill = rng.choice((4, 6, 12)), rng.randint(2, 3), rng.choice((50, 75, 100))
    rules = drawn(
        rng,
        level,
        (1, 3, 5),
        Rule(
            f"A batch is usable only if it expires at least {shelf_life} days after `today`.",
            {"shelf_life": shelf_life},
            Level.EASY,
            [{"shelf_life": shelf_life + 1}],
        ),
        Rule(
            f"Batches whose status is {first!r} come before all others in the picking order. Within each of "
            "the two groups, the order stays as it is.",
            {"first": first},
            Level.EASY,
        ),
        Rule(
            f"We now ship whole cases of {case} only. Round the order up to whole cases, and count as "
            "available in a batch only the whole cases that its unreserved units make. Picks are still given "
            "in units.",
            {"case": case},
            Level.MEDIUM,
        ),
        Rule(
            "If any usable batch can fill the whole order alone, pick from just one: that with the fewest "
            "available units among those that can, or the first in picking order if they tie.",
            {"single": True},
            Level.MEDIUM,
        ),
        Rule(f"Stop after {most} picks, even if the order is not filled.", {"most": most}, Level.EASY),
        Rule(
            f"If the picks come to less than {fill}% of `wanted` as it was passed in, return an empty list.",
            {"fill": fill},
            Level.EASY,
        ),
        Rule("Everything else must work as it does now.", existing),
    )
    today = date(2026, rng.randint(1, 12), rng.randint(10, 28))
    received = [str(today - timedelta(days)) for days in (5, 20, 45)]
    expiries = [str(today + timedelta(days)) for days in (0, shelf_life - 1, shelf_life, 60, 60, 90, 120)]

    def batch(number: int) -> dict[str, Any]:
        return {
            "id": f"B{number}",
            "status": rng.choice(("ok", "ok", "ok", first, first, existing["blocked"])),
            "received": rng.choice(received),
            "expires": rng.choice(expiries),
            "units": rng.choice((10, 18, 24, 40)),
            "reserved": rng.choice((0, 0, 3, 10)),
        }

    def draw() -> Arguments:
        batches = [batch(number) for number in rng.sample(range(1, 10), rng.choice((2, 4, 6, 7)))]
        return batches, rng.choice((5, 14, 24, 50, 75)), str(today)

    return problem(
        rng,
        name="pick_stock",
        material=block(EXISTING.format(**existing)),
        brief=f"This function runs in our {rng.choice(GOODS)} warehouse. Change it to follow the new policy:",
        rules=rules,
        solve=picked,
        draw=draw,
        edges=[([], 5, str(today))],
    )
