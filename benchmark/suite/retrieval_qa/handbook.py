"""A staff handbook, with an old edition, local exceptions and rules that build on each other."""

from datetime import date, timedelta
from decimal import Decimal
from random import Random

from benchmark.suite.business import CITIES, companies, listed, long_date
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable

FACTS = (
    (
        "Sick pay\nStaff who are ill stay on full pay for up to {} days a year.",
        "How many days of paid sick leave are allowed in a year?",
    ),
    (
        "Carrying over\nUp to {} days of unused leave may be moved into the next year.",
        "How many days of leftover holiday can I keep for next year?",
    ),
    (
        "Working abroad\nStaff may work from another country for {} days a year.",
        "For how many days a year may I do my job from overseas?",
    ),
    (
        "Study leave\nStaff on an approved course get {} days off for examinations.",
        "How many days off do I get to sit exams?",
    ),
    (
        "Expenses\nClaims must reach Finance within {} days of the purchase.",
        "How many days do I have to claim back money that I spent?",
    ),
    (
        "Volunteering\nEveryone may spend {} paid days a year helping a charity.",
        "How many paid days can I give to charity work?",
    ),
)


def staff_handbook(rng: Random, level: Level) -> Example:
    handbook, missing = f"{companies(rng, 1)[0]} handbook", unanswerable(rng)
    facts = list(zip(rng.sample(FACTS, 4), rng.sample(range(3, 20), 4), strict=True))
    passages = [f"{handbook}, {text.format(days)}" for (text, _), days in facts]
    if level is Level.EASY:
        (_, question), days = facts[0]
        shown = passages[1:] if missing else passages[:3]
        return from_passages(
            rng, level, shown, question, "the number", None if missing else days, facts[1][1]
        )

    year, hard = rng.randint(2024, 2026), level is Level.HARD
    ordinary, *special = rng.sample(CITIES, 4)
    old, general, *local = rng.sample(range(20, 33), 5)
    basic = dict(zip([ordinary, *special], [general, *local], strict=True))
    site = special[2] if missing else rng.choice([ordinary, *special[:2]])
    step, bonus, cap = rng.randint(2, 4), rng.randint(1, 2), rng.choice((6, 8))
    passages = [
        *passages[:2],
        f"{handbook}, Annual leave ({year - 3} edition)\nThe basic allowance is {old} days a year.",
        f"{handbook}, Annual leave ({year - 1} edition, replacing all earlier ones)\nThe basic allowance is "
        f"{general} days a year, except in {listed(sorted(special))}, where a local addendum sets it.",
        *(
            f"{city} addendum ({year - 1})\nThe basic allowance here is {basic[city]} days."
            for city in special[:2]
        ),
        f"{handbook}, Long service\nFor every {step} full years of service completed by 1 January, "
        f"{('one day is', 'two days are')[bonus - 1]} added to that year's leave, up to {cap} extra days.",
    ]
    years = rng.randint(2, 11)
    person = f"A full-time employee in {site} had {years} full years of service on 1 January {year}."
    days_a_week = 5
    if hard:
        days_a_week = rng.randint(2, 4)
        joined = date(year - years - 1, 2, 1) + timedelta(rng.randrange(300))
        began, route = (
            joined - timedelta(rng.randint(400, 900)),
            rng.choice(("an apprentice", "an agency worker")),
        )
        former = rng.choice([city for city in basic if city != site])
        if route == "an apprentice":
            years = year - began.year - ((began.month, began.day) != (1, 1))
        person = (
            f"Someone began with us as {route} in {former} on {long_date(began)}, and joined the permanent "
            f"staff on {long_date(joined)}. Since {year - 1} they have worked {days_a_week} days a week "
            f"in {site}."
        )
        passages += [
            f"{handbook}, Counting service\nService runs from the day of joining the permanent staff, at any "
            "site. Time as an apprentice just before that counts too, but time with an agency does not.",
            f"{handbook}, Part-time work\nFull time is five days a week. For those who work fewer, the basic "
            "allowance is reduced in proportion, without rounding. Long-service days are given in full.",
        ]
    total = Decimal(basic[site] * days_a_week) / 5 + min(years // step * bonus, cap)
    question = f"{person} How many days of annual leave do they get for {year}, with nothing carried over?"
    return from_passages(
        rng, level, passages, question, "the number", None if missing else total, total + old - general
    )
