"""When a support ticket falls due, given a plan, a calendar and the rules for counting days."""

from datetime import date, timedelta
from itertools import count, islice
from random import Random

from benchmark.suite.business import CITIES, companies, full_date, listed, long_date, some_monday, table
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable

PLANS = ("Premium", "Plus", "Basic")
PRIORITIES = ("urgent", "normal", "low")
CLOSURES = ("staff training", "an office move", "a system upgrade", "a local holiday")
FORM = "the date as YYYY-MM-DD"


def working_day(start: date, days: int, closed: list[date]) -> date:
    """The working day that comes `days` working days after `start`."""
    following = (start + timedelta(number) for number in count(1))
    return next(islice((day for day in following if day.weekday() < 5 and day not in closed), days - 1, None))


def service_deadline(rng: Random, level: Level) -> Example:
    monday, missing = some_monday(rng), unanswerable(rng)
    desks = rng.sample(CITIES, 3)
    if level is Level.EASY:
        days = [monday + timedelta(weeks=week, days=rng.randrange(5)) for week in rng.sample(range(20), 3)]
        notices = [
            f"Service notice\nThe {desk} help desk will be shut on {day} for {reason}."
            for desk, day, reason in zip(desks, days, rng.sample(CLOSURES, 3), strict=True)
        ]
        question = f"On what date is the {desks[0]} desk closed?"
        return from_passages(
            rng, level, notices[missing:], question, FORM, None if missing else str(days[0]), str(days[1])
        )

    hard = level is Level.HARD
    unknown, *customers = companies(rng, 5)
    accounts = {name: (rng.choice(PLANS), rng.choice(desks[:2])) for name in customers}
    quickest = rng.randint(2, 3)
    allowed = {plan: [quickest + rank + 2 * step for step in range(3)] for rank, plan in enumerate(PLANS)}
    opened = monday + timedelta(rng.randrange(5))
    upcoming = [working_day(opened, number, []) for number in range(1, 9)]
    closed = {desk: sorted(rng.sample(upcoming, level)) for desk in desks[:2]}
    passages = [
        "Working days allowed for resolving a ticket\n"
        + table(
            ("Plan", *(f"{each.capitalize()} priority" for each in PRIORITIES)),
            [(plan, *days) for plan, days in allowed.items()],
        ),
        "Accounts\n"
        + table(("Customer", "Plan", "Desk"), [(name, *account) for name, account in accounts.items()]),
        "Counting days\nWorking days are Monday to Friday, except when the customer's desk is closed. "
        "Day 1 is the first working day after the day of receipt. A ticket is due on the last day allowed.",
        *(
            f"Service notice\nThe {desk} desk is closed on {listed([*map(long_date, days)])}."
            for desk, days in closed.items()
        ),
    ]
    customer, priority = rng.choice(customers), rng.choice(PRIORITIES)
    (plan, desk), hour, late = accounts[customer], rng.randint(9, 14), False
    if hard:
        cutoff, late = rng.randint(15, 17), rng.random() < 0.6
        hour = cutoff if late else cutoff - 1
        new_plan = rng.choice([each for each in PLANS if each != plan])
        changed = opened + timedelta(rng.choice((-9, -3, 10)))
        plan = new_plan if changed < opened else plan
        passages += [
            f"Late arrivals\nA ticket sent after {cutoff}:00 counts as received on the next working day.",
            f"Account update\n{customer} is on the {new_plan} plan from {long_date(changed)}. The accounts "
            "table shows its earlier plan. A ticket keeps the plan that applied when it was sent.",
        ]
    days_allowed = allowed[plan][PRIORITIES.index(priority)] + late
    due = working_day(opened, days_allowed, closed[desk])
    question = (
        f"{unknown if missing else customer} sent a ticket of {priority} priority at {hour:02}:40 on "
        f"{full_date(opened)}. On what date is it due?"
    )
    return from_passages(
        rng, level, passages, question, FORM, None if missing else str(due), str(due - timedelta(1))
    )
