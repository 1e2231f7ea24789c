"""The next step, read from what a tool has returned."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import codes, companies, full_date, listed, long_date, shuffled, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import TEXT, Json, acting, call, exchange, request, tool, user

# What is bought, its unit, and the extras that a supplier may include.
PURCHASES = (
    ("haulage for {} pallets", "pallet", ("tail lift", "insurance", "live tracking")),
    ("{} printed banners", "banner", ("proof copy", "recycled material", "eyelets")),
    ("{} refurbished laptops", "laptop", ("warranty", "new battery", "asset tagging")),
    ("the servicing of {} fire doors", "door", ("certificate", "spare parts", "evening work")),
)
TOOLS = [
    tool("list_quotes", "List all the quotes received for a tender, with full details.", tender_id=TEXT),
    tool("accept_quote", "Place the order on a quote. Other bidders are told automatically.", quote_id=TEXT),
    tool("shortlist_quote", "Mark a quote for later review, without ordering.", quote_id=TEXT),
    tool("close_tender", "End a tender without ordering from anyone.", tender_id=TEXT),
]


def use_result(rng: Random, level: Level) -> Example:
    purchase, unit, extras = rng.choice(PURCHASES)
    today, units, rating = some_weekday(rng), rng.randint(12, 38), rng.choice((3.5, 4.0, 4.5))
    deadline, extra = today + timedelta(rng.randint(10, 20)), rng.choice(extras)
    other_extras = [each for each in extras if each != extra]
    # Each condition, and the field of a quote that fails it.
    conditions: dict[str, Json] = {
        f"is ready by the end of {long_date(deadline)}": {"ready_on": str(deadline + timedelta(1))},
        f"lists '{extra}' among its extras": {"extras": other_extras},
        f"comes from a supplier rated {rating} or better": {"rating": round(rating - 0.1, 1)},
        "has not expired": {"valid_until": str(today - timedelta(rng.randint(1, 3)))},
    }
    wanted = rng.sample(list(conditions), (1, 2, 3)[level])
    count = len(wanted) + 2 + level
    total, quotes = rng.randrange(1500, 4000), []
    for place, (quote_id, supplier) in enumerate(
        zip(codes(rng, "Q", count), companies(rng, count), strict=True)
    ):
        total += rng.randint(8, 45)
        # The rate is unrelated to the total, so that no single figure gives the best quote away.
        each = rng.randint(14, 38)
        prices: tuple[Json, ...] = (
            {"total_usd": total},
            {"price_usd": total - 4 * each, "delivery_usd": 4 * each},
            {"fixed_fee_usd": total - units * each, f"usd_per_{unit}": each},
        )
        quote = {
            "quote_id": quote_id,
            "supplier": supplier,
            **prices[level],
            "ready_on": str(deadline - timedelta(rng.randint(0, 4))),
            "extras": shuffled(rng, [extra, rng.choice(other_extras)]),
            "rating": round(rating + rng.randint(0, 4) / 10, 1),
            "valid_until": str(today + timedelta(rng.randint(2, 9))),
        }
        quotes.append(quote | conditions[wanted[place]] if place < len(wanted) else quote)
    [tender] = codes(rng, "TND", 1)
    text = (
        f"Tender {tender} is for {purchase.format(units)}. Counting all charges, accept the cheapest quote "
        f"that {listed(wanted)}."
    )
    lookup = exchange(rng, call("list_quotes", tender_id=tender), {"quotes": shuffled(rng, quotes)})
    return acting(
        request(rng, "procurement", f"Today is {full_date(today)}.", TOOLS, [user(text), *lookup]),
        [call("accept_quote", quote_id=quotes[len(wanted)]["quote_id"])],
        [call("accept_quote", quote_id=quotes[0]["quote_id"])],
    )
