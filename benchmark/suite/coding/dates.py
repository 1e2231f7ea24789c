"""Deadlines counted in business days."""

from datetime import date, timedelta
from random import Random

from benchmark.suite.business import WEEKDAYS
from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem
from benchmark.suite.example import Example, Level

DEADLINES = (
    ("dispatch_date", "an order must leave the warehouse"),
    ("reply_date", "a complaint must be answered"),
    ("payout_date", "an insurance claim must be paid"),
    ("repair_date", "a returned device must be repaired"),
)
WEEKENDS = (((5, 6), "Saturdays and Sundays"), ((4, 5), "Fridays and Saturdays"), ((6,), "Sundays"))


def deadline(
    received: str,
    urgent: bool,
    holidays: list[str],
    weekend: tuple[int, ...],
    days: int,
    urgent_days: int = 0,
    cutoff: str = "24:00",
    substitutes: bool = False,
    rolls: bool = False,
    month_end: bool = False,
    avoided: int = -1,
) -> str:
    closed = {date.fromisoformat(holiday) for holiday in holidays}

    def after(day: date) -> date:
        day += timedelta(days=1)
        return after(day) if day.weekday() in weekend or day in closed else day

    for holiday in sorted(closed):
        if substitutes and holiday.weekday() in weekend:
            closed.add(after(holiday))
    day = date.fromisoformat(received[:10]) + timedelta(days=1 if received[11:] >= cutoff else 0)
    if rolls:
        day = after(day - timedelta(days=1))
    left = urgent_days if urgent and urgent_days else days
    while left:
        day = after(day)
        if not (month_end and after(day).month != day.month):
            left -= 1
    while day.weekday() == avoided:
        day = after(day)
    return day.isoformat()


def business_days(rng: Random, level: Level) -> Example:
    name, purpose = rng.choice(DEADLINES)
    weekend, days_off = rng.choice(WEEKENDS)
    days, urgent_days, hour = rng.randint(4, 9), rng.randint(1, 3), rng.randint(12, 17)
    avoided, weekday = rng.choice(list(enumerate(WEEKDAYS[:4])))
    rules = drawn(
        rng,
        level,
        (1, 3, 5),
        Rule(
            f"We are closed on {days_off} and on the dates in `holidays`. Days when we are open are "
            "business days.",
            {"weekend": weekend},
        ),
        Rule(
            f"Holidays that fall on {days_off} are made up for: each one also closes the first later day "
            "that would otherwise be a business day. Two such holidays never share the same day off.",
            {"substitutes": True},
            Level.MEDIUM,
        ),
        Rule("The start day is the date of `received`."),
        Rule(
            f"If the time is {hour}:00 or later, the start day moves to the next calendar day.",
            {"cutoff": f"{hour}:00"},
            Level.EASY,
            [{"cutoff": f"{hour}:01"}],
        ),
        Rule(
            "If the start day is then not a business day, it moves on to the next one that is.",
            {"rolls": True},
            Level.EASY,
        ),
        Rule(
            f"The deadline is {days} business days after the start day, which is not itself counted.",
            {"days": days},
        ),
        Rule(
            f"When `urgent` is true, count {urgent_days} instead of {days}.",
            {"urgent_days": urgent_days},
            Level.EASY,
        ),
        Rule(
            "The last business day of each month goes to closing the books, so the count skips it. For every "
            "other rule it is still a business day.",
            {"month_end": True},
            Level.HARD,
        ),
        Rule(
            f"Finally, a deadline on a {weekday} moves to the next business day that is not a {weekday}.",
            {"avoided": avoided},
            Level.MEDIUM,
        ),
    )

    def draw() -> Arguments:
        day = date(rng.randint(2025, 2027), rng.randint(1, 12), rng.randint(16, 28))
        time = rng.choice(("08:15", "09:40", f"{hour - 1}:59", f"{hour}:00", "21:30"))
        holidays = [str(day + timedelta(ahead)) for ahead in rng.sample(range(-2, 8), rng.randint(0, 4))]
        return f"{day} {time}", rng.random() < 0.3, holidays

    return problem(
        rng,
        name=name,
        brief=f"Write `{name}(received, urgent, holidays)`, which returns the date by which {purpose}, as "
        "'YYYY-MM-DD'. `received` is 'YYYY-MM-DD HH:MM', `urgent` is a bool, and `holidays` is a list of "
        "different 'YYYY-MM-DD' dates in no particular order. Only these rules affect the date:",
        rules=rules,
        solve=deadline,
        draw=draw,
        edges=[("2026-12-24 10:00", False, ["2026-12-28", "2026-12-26", "2026-12-25", "2026-12-27"])],
    )
