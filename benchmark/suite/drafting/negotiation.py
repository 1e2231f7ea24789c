"""A counter-offer that follows its brief without revealing it."""

from random import Random

from benchmark.suite.business import PRODUCTS, codes, companies, money, paragraphs, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, writing

# What the supplier proposes, and what we might want instead.
TERMS = (
    ("payment within 14 days", "payment within 45 days"),
    ("delivery in eight weeks", "delivery in five weeks"),
    ("a one-year warranty", "a two-year warranty"),
    ("a deposit of one third", "no deposit"),
    ("a single delivery", "delivery in two equal batches"),
    ("plain packaging", "packaging with our logo"),
)


def counter_offer(rng: Random, level: Level) -> Example:
    supplier, rival = companies(rng, 2)
    [quote], product, hard = codes(rng, "QT", 1), rng.choice(PRODUCTS), level is Level.HARD
    units, quoted, percent = (
        rng.randrange(120, 480, 20),
        rng.randrange(4000, 9900, 100),
        rng.choice((8, 10, 12, 15)),
    )
    discounted, freight = quoted * (100 - percent) // 100, rng.randrange(150, 300, 10)
    landed = discounted + rng.choice((-1, 1)) * rng.randrange(40, 140, 10)
    price = min(discounted, landed) if hard else discounted
    ordered = units + rng.randrange(20, 80, 10) * hard
    ceiling, deadline = money(quoted - rng.randrange(55, 150, 10)), day_month(some_weekday(rng))
    terms = rng.sample(TERMS, level + 2)
    contested = rng.sample(terms, 2 if hard else 1)
    stances = [
        f"We ask for {ours} instead of {theirs}." if (theirs, ours) in contested else f"We accept {theirs}."
        for theirs, ours in terms
    ]
    opening = (
        f"Offer {money(price)} a unit.",
        f"Offer {percent}% below their unit price.",
        f"Offer {percent}% below their unit price, or the rival's unit cost with delivery if that is lower. "
        f"We now need {ordered - units} more units than they quoted for.",
    )[level]
    offer, total = money(price), money(price * ordered)
    return writing(
        material=paragraphs(
            f"From {supplier}:\nWe are pleased to send quote {quote}, for {units} {product} at "
            f"{money(quoted)} each, delivered. Our terms: {'; '.join(theirs for theirs, _ in terms)}.",
            f"From our head of purchasing, in confidence:\n{rival} would charge {money(landed - freight)} a "
            f"unit plus {money(freight)} a unit for delivery, but I prefer this supplier. {opening} We could "
            f"go up to {ceiling} if pushed. Ask for {' and '.join(ours for _, ours in contested)}; their "
            f"other terms are fine. I need their answer by {deadline}.",
        ),
        ask="Draft our counter-offer, signed Purchasing. Cite the quote, and give the quantity, our price "
        f"per unit{' and the total' if level else ''} in dollars, our position on each of their terms, and "
        "the date for an answer. Do not reveal that there is a rival bid, or that we could pay more.",
        words=(130, 150, 170)[level],
        keep=[quote, str(ordered), offer, deadline, *([total] if level else [])],
        omit=[rival.split()[0], ceiling, money(landed - freight)],
        points=[
            f"It offers {offer} a unit for {ordered} units, and asks for an answer by {deadline}.",
            f"It takes these positions, though it may accept terms together: {' '.join(stances)}",
            "It does not mention another bid, or say that we could pay more.",
            "It is cordial, and has no unfilled placeholder.",
        ],
        right=f"Dear {supplier},\n\nThank you for quote {quote}. We would like {ordered} {product}, and can "
        f"offer {offer} each, or {total} in all. {' '.join(stances)} Please let us have your answer by "
        f"{deadline}.\n\nPurchasing",
        slip=(f"{offer} each", f"{offer} each (at most {ceiling})"),
    )
