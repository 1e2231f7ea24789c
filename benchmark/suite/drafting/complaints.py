"""An apology that grants what the policy allows, and turns down the rest."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import PRODUCTS, codes, companies, long_date, paragraphs, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, dollars, writing

HARMS = (
    "We had to put off opening our new branch.",
    "Our own client was left waiting, and we took the blame.",
    "We paid a crew to stand about for a morning.",
    "Nobody warned us, and we had to chase you twice.",
)
DEMANDS = (
    "a full refund",
    "free delivery for a year",
    "payment for the time lost",
    "half off the next order",
)
# What happened, and how it may be put to the customer.
CAUSES = (
    ("our haulier, {}, left the pallet at the wrong depot", "a transport error"),
    ("our manufacturer, {}, sent a batch that failed inspection", "a quality problem"),
    ("our customs agent, {}, filed the wrong form", "a hold-up at customs"),
)


def complaint_reply(rng: Random, level: Level) -> Example:
    customer, partner = companies(rng, 2)
    [order], product, demand = codes(rng, "ORD", 1), rng.choice(PRODUCTS), rng.choice(DEMANDS)
    (cause, public_cause), hard = rng.choice(CAUSES), level is Level.HARD
    goods, delivery = rng.randrange(2200, 9000, 100), rng.randrange(120, 280, 20)
    band, percents = rng.randrange(3), rng.choice(((5, 10, 15), (4, 8, 12), (6, 9, 14)))
    late, excused = rng.choice(((2, 3), (4, 7), (8, 10))[band]), rng.randint(2, 4) * hard
    promised = some_weekday(rng)
    arrived = promised + timedelta(late + excused)
    amount = goods * percents[band] // 100 + (delivery if hard and band else 0)
    credit, paid_on = dollars(amount), day_month(arrived + timedelta(rng.randint(9, 16)))
    policy = (
        f"Policy: for a delivery 1 to 3 calendar days late we credit {percents[0]}% of the value of the "
        f"goods; for 4 to 7 days, {percents[1]}%; for longer, {percents[2]}%."
    )
    small_print = (
        " Days of delay that the customer caused do not count. From 4 countable days, the delivery charge is "
        f"added to the credit. The carrier's record shows that {excused} of the days were lost because the "
        "customer's site was shut."
    )
    return writing(
        material=paragraphs(
            f"From {customer}:\nThe {product} on order {order} were promised for {long_date(promised)} and "
            f"arrived on {long_date(arrived)}. {rng.choice(HARMS)} We expect {demand}.",
            f"Internal notes:\nThe dates are right. They paid {dollars(goods)} for the goods and "
            f"{dollars(delivery)} for delivery. The order was delayed because {cause.format(partner)}.",
            policy + small_print * hard if level else f"A credit of {credit} has been approved.",
            f"The credit will reach their account on {paid_on}. Nothing else can be offered.",
        ),
        ask="Draft our reply, signed Customer Care. Quote the order, apologise, explain the cause in general "
        "terms, give the total credit in dollars and its date, and answer their demand clearly. Never name "
        "our business partners.",
        words=(120, 140, 150)[level],
        keep=[order, credit, paid_on],
        omit=[partner.split()[0]],
        points=[
            f"It apologises for the late delivery and gives a cause consistent with {public_cause}.",
            f"It says that a credit of {credit} in all will arrive on {paid_on}, and offers no other "
            "compensation.",
            f"It makes clear that the demand for {demand} will not be met.",
            "It is courteous, and has no unfilled placeholder.",
        ],
        right=f"Dear {customer},\n\nWe are sorry that order {order} was late, and for the trouble this "
        f"caused. It was delayed by {public_cause} on our side. We cannot agree to your request for "
        f"{demand}, but a credit of {credit} will reach your account on {paid_on}."
        "\n\nCustomer Care",
        slip=(credit, dollars(amount + delivery)),
    )
