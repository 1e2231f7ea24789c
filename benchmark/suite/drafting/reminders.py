"""A demand for exactly what is overdue, as firm as the debt's age calls for."""

from datetime import timedelta
from random import Random
from typing import NamedTuple

from benchmark.suite.business import (
    codes,
    companies,
    listed,
    long_date,
    money,
    paragraphs,
    shuffled,
    some_weekday,
    table,
)
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, writing


class Stage(NamedTuple):
    days_late: range
    manner: str
    closing: str


STAGES = (
    Stage(
        range(8, 30), "a friendly reminder that mentions no consequences", "If you have just paid, thank you."
    ),
    Stage(
        range(32, 60),
        "a firm reminder that warns of a hold on new orders, but not of debt collection",
        "Otherwise we will have to put new orders on hold.",
    ),
    Stage(
        range(62, 90),
        "a final notice that warns that the debt will go to a collection agency",
        "This is our final notice: after that date, the debt will go to a collection agency.",
    ),
)
CASES = ("overdue", "overdue", "not due", "part paid", "disputed", "paid", "extended", "dispute over")


def payment_reminder(rng: Random, level: Level) -> Example:
    today, stage, [customer] = some_weekday(rng), rng.choice(STAGES), companies(rng, 1)
    oldest, deadline = rng.choice(stage.days_late), day_month(today + timedelta(rng.choice((7, 14))))
    owed: dict[str, int] = {}
    rows, omit = [], []
    for case, invoice in zip(CASES[: (2, 5, 8)[level]], codes(rng, "INV", 8), strict=False):
        cents = rng.randrange(300, 4000) * 100 + (rng.randrange(5, 100, 5) if level else 0)
        paid = {"part paid": rng.randrange(100, 300, 25) * 100, "paid": cents}.get(case, 0)
        ages = {"not due": -rng.randint(2, 20), "disputed": oldest + 35, "paid": oldest + 45}
        late = ages.get(case, rng.randint(2, oldest) if owed else oldest)
        note = {
            "disputed": "In dispute",
            "extended": f"We agreed to move the due date to {long_date(today + timedelta(25))}",
            "dispute over": "Was in dispute; the customer has now accepted it in full",
        }.get(case, "-")
        rows.append((invoice, long_date(today - timedelta(late)), money(cents), money(paid), note))
        if case in ("overdue", "part paid", "dispute over"):
            owed[invoice] = cents - paid
        else:
            omit.append(invoice)
    total, rating = money(sum(owed.values())), f"R{rng.randint(3, 7)}"
    balances = listed([f"{invoice} ({money(cents)})" for invoice, cents in owed.items()])
    ladder = (
        f"Go by the oldest invoice that you chase: up to 30 days overdue, write {STAGES[0].manner}; from 31 "
        f"to 60, {STAGES[1].manner}; beyond that, {STAGES[2].manner}."
    )
    return writing(
        material=paragraphs(
            f"Account of {customer} on {long_date(today)}. Internal risk grade: {rating}.",
            table(("Invoice", "Due", "Amount", "Paid", "Note"), shuffled(rng, rows)),
        ),
        ask="Draft an email to this customer, signed Credit Control. List each overdue invoice with what is "
        f"still owed on it, give the total, and ask for payment by {deadline}. "
        + ("Do not chase or cite invoices that are settled, in dispute or not yet due. " if level else "")
        + (ladder if level is Level.HARD else f"Make it {stage.manner}.")
        + " Keep our risk grade to ourselves.",
        words=(120, 140, 160)[level],
        keep=[*owed, total, deadline],
        omit=[*omit, rating],
        points=[
            f"It asks for {total} by {deadline}, made up of {balances}.",
            f"It is {stage.manner}.",
            "It is professional, and has no unfilled placeholder.",
        ],
        right=f"Dear {customer},\n\nOur records show that {balances} are overdue. Please pay the total of "
        f"{total} by {deadline}. {stage.closing}\n\nCredit Control",
        slip=(total, money(sum(owed.values()) + 10000)),
    )
