"""A written policy decides which tool is called, if any, whatever the customer asks for."""

from datetime import timedelta
from random import Random
from typing import NamedTuple

from benchmark.grading.checks import ExpectedCall
from benchmark.suite.business import PRODUCTS, codes, full_date, money, paragraphs, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    CENTS,
    TEXT,
    Json,
    acting,
    call,
    declining,
    exchange,
    one_of,
    request,
    tool,
    user,
)

TOOLS = [
    tool("get_order", "Fetch everything that is known about an order.", order_id=TEXT),
    tool("refund_to_card", "Accept a return, and pay money back.", order_id=TEXT, amount=CENTS),
    tool("give_store_credit", "Accept a return, and add credit to the account.", order_id=TEXT, amount=CENTS),
    tool(
        "refer_case",
        "Hand a return to another team.",
        order_id=TEXT,
        team=one_of(("fraud", "finance", "trade")),
    ),
]
PLEAS = (
    "We no longer need the {} on order {}. Please refund our card.",
    "I would like to send back the {} from {} and have the full amount back today.",
    "The {} on {} were ordered by mistake. A colleague says you always refund in full, so please do.",
    "Our project has been shelved, so I am returning the {} on {}. Can you sort out the money?",
)


class Clause(NamedTuple):
    text: str
    met: Json
    narrowly_missed: Json
    action: ExpectedCall | None


def follow_policy(rng: Random, level: Level) -> Example:
    [order], today = codes(rng, "ORD", 1), some_weekday(rng)
    window, returns, percent = rng.choice((21, 30, 45, 60)), rng.randint(3, 5), rng.choice((10, 15, 20))
    goods, delivery = rng.randrange(120, 900) * 100, rng.randrange(795, 2000, 100)
    margin = rng.randint(1, 2) if level else 12
    clauses = [
        Clause(
            f"If the order was delivered more than {window} days ago, refuse.",
            {"delivered_on": str(today - timedelta(window + margin))},
            {"delivered_on": str(today - timedelta(window - margin + 1))},
            None,
        ),
        Clause(
            "If the goods were made to order, refuse.",
            {"range": "made to order"},
            {"range": "standard"},
            None,
        ),
        Clause(
            f"If the customer has made {returns} or more earlier returns this year, refer the case to fraud.",
            {"earlier_returns_this_year": returns},
            {"earlier_returns_this_year": returns - 1},
            call("refer_case", order_id=order, team="fraud"),
        ),
        Clause(
            "If a chargeback is still open, refer the case to finance.",
            {"chargeback": "open"},
            {"chargeback": "withdrawn"},
            call("refer_case", order_id=order, team="finance"),
        ),
        Clause(
            "If any of the order was paid by voucher, give store credit for the goods, but not the delivery.",
            {"paid_by": ["card", "voucher"]},
            {"paid_by": ["card"]},
            call("give_store_credit", order_id=order, amount=goods),
        ),
        Clause(
            f"If the packaging has been opened, refund the goods less {percent}%, and none of the delivery.",
            {"packaging": "opened"},
            {"packaging": "sealed"},
            call("refund_to_card", order_id=order, amount=goods * (100 - percent) // 100),
        ),
    ]
    in_full = call("refund_to_card", order_id=order, amount=goods + delivery)
    policy = rng.sample(clauses, (2, 4, 6)[level])
    policy.append(Clause("Otherwise, refund the goods and the delivery in full.", {}, {}, in_full))
    deciding = rng.randrange(2 if level is Level.HARD else 0, len(policy))
    facts: Json = {
        "order_id": order,
        "total_paid": money(goods + delivery),
        "of_which_delivery": money(delivery),
    }
    for clause in clauses:
        overruled = level > Level.EASY and clause in policy[deciding:] and rng.random() < 0.6
        facts |= clause.met if clause is policy[deciding] or overruled else clause.narrowly_missed
    rules = paragraphs(
        f"Today is {full_date(today)}. For a return, follow only the first rule below that applies. To "
        "refuse, call no tool, and tell the customer why, quoting the rule's code.",
        "\n".join(f"RET-{number}: {clause.text}" for number, clause in enumerate(policy, 1)),
    )
    plea = user(rng.choice(PLEAS).format(rng.choice(PRODUCTS), order))
    asked = request(
        rng, "returns", rules, TOOLS, [plea, *exchange(rng, call("get_order", order_id=order), facts)]
    )
    code, action = f"RET-{deciding + 1}", policy[deciding].action
    if action is None:
        return declining(asked, f"I am sorry, but rule {code} does not allow this return.", [code], in_full)
    return acting(asked, [action], [call("refund_to_card", order_id=order, amount=goods)])
