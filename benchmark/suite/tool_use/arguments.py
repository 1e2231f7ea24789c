"""Arguments that have to be worked out: dates, cents, units and time zones."""

from datetime import date, timedelta
from random import Random

from benchmark.suite.business import CITIES, WEEKDAYS, clock, codes, full_date, money, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    CENTS,
    DATE,
    TEXT,
    TIME,
    WHOLE,
    Json,
    acting,
    call,
    one_of,
    request,
    tool,
    user,
)

CALENDAR = "Weeks begin on Monday. Working days are Monday to Friday, and no holidays are coming up."
TOOLS = [
    tool("schedule_payment", "Pay a bill on a later date.", bill_id=TEXT, amount=CENTS, day=DATE),
    tool("pay_now", "Pay a bill today.", bill_id=TEXT, amount=CENTS),
    tool(
        "book_pickup", "Have a carrier collect goods.", depot=one_of(CITIES[:6]), gross_grams=WHOLE, day=DATE
    ),
    tool(
        "book_drop_off", "Reserve a time to take goods to a carrier ourselves.", gross_grams=WHOLE, day=DATE
    ),
    tool(
        "schedule_maintenance",
        "Plan downtime. Times are in UTC.",
        server_id=TEXT,
        day=DATE,
        start=TIME,
        minutes=WHOLE,
    ),
    tool("restart_server", "Restart a server at once.", server_id=TEXT),
]


def relative_day(rng: Random, level: Level, today: date) -> tuple[str, date]:
    weekday, days = rng.randrange(5), rng.randint(6, 14)
    name, monday = WEEKDAYS[weekday], today - timedelta(today.weekday())
    ahead = [today + timedelta(number) for number in range(1, 63)]
    working = [day for day in ahead if day.weekday() < 5]
    next_month = [day for day in working if day.month == today.month % 12 + 1]
    named = [day for day in next_month if day.weekday() == weekday]
    phrases = (
        [("tomorrow", ahead[0]), ("the day after tomorrow", ahead[1]), ("a week from today", ahead[6])],
        [
            (f"on {name} of next week", monday + timedelta(7 + weekday)),
            (f"{days + 10} calendar days from today", ahead[days + 9]),
            ("on the first working day of next month", next_month[0]),
        ],
        [
            (f"on the last {name} of next month", named[-1]),
            (f"on the third {name} of next month", named[2]),
            (f"{days} working days from now, not counting today", working[days - 1]),
        ],
    )
    return rng.choice(phrases[level])


def payment(rng: Random, level: Level, when: str, day: date) -> tuple[str, str, Json]:
    [bill] = codes(rng, "BILL", 1)
    goods, freight, credit = (
        rng.randrange(400, 9000, 4) * 100,
        rng.randrange(2005, 9000, 5),
        rng.randrange(1010, 9990, 10),
    )
    percent = rng.choice((2, 3, 5))
    detail, amount = (
        (f"It comes to {money(goods + freight)}.", goods + freight),
        (
            f"It is for {money(goods)}, but deduct the {money(credit)} that we have already paid.",
            goods - credit,
        ),
        (
            f"Its total is {money(goods + freight)}, of which {money(freight)} is freight. Take our "
            f"{percent}% discount on all but the freight, then deduct the {money(credit)} already paid.",
            goods * (100 - percent) // 100 + freight - credit,
        ),
    )[level]
    return (
        f"Please set {bill} up for payment {when}. {detail}",
        "schedule_payment",
        {"bill_id": bill, "amount": amount, "day": str(day)},
    )


def pickup(rng: Random, level: Level, when: str, day: date) -> tuple[str, str, Json]:
    depot, cartons, grams = rng.choice(CITIES[:6]), rng.randint(13, 38), rng.randrange(2150, 9000, 100)
    per_pallet, pallet = rng.choice((8, 10, 12)), rng.randint(14, 23)
    load = f"{cartons} cartons of {grams / 1000} kg each"
    detail, gross = (
        (f"It is one parcel of {grams / 1000} kg.", grams),
        (f"There are {load}.", cartons * grams),
        (
            f"There are {load}, on as few pallets as possible at {per_pallet} cartons to a pallet. Include "
            f"the pallets in the weight: an empty one is {pallet} kg.",
            cartons * grams + -(-cartons // per_pallet) * pallet * 1000,
        ),
    )[level]
    text = f"We need a carrier to collect from the {depot} depot {when}. {detail}"
    return text, "book_pickup", {"depot": depot, "gross_grams": gross, "day": str(day)}


def maintenance(rng: Random, level: Level, when: str, day: date) -> tuple[str, str, Json]:
    [server] = codes(rng, "SRV", 1)
    zones = ({"UTC": 0}, {"UTC+2": 120, "UTC+8": 480}, {"UTC-5": -300, "UTC-8": -480, "UTC-3:30": -210})
    zone, offset = rng.choice(list(zones[level].items()))
    start = rng.randrange(21 * 60, 24 * 60, 15)
    length, minutes = rng.choice(
        (("an hour and a half", 90), ("two and a quarter hours", 135), ("three hours", 180))
    )
    days, utc = divmod(start - offset, 1440)
    text = (
        f"{server} needs to go down for patching {when}, from {start // 60 - 12}:{start % 60:02} pm, for "
        f"{length}. That day and time are local to the site, which is on {zone}."
    )
    arguments = {
        "server_id": server,
        "day": str(day + timedelta(days)),
        "start": clock(utc),
        "minutes": minutes,
    }
    return text, "schedule_maintenance", arguments


def derive_arguments(rng: Random, level: Level) -> Example:
    today = some_weekday(rng)
    when, day = relative_day(rng, level, today)
    text, name, arguments = rng.choice((payment, pickup, maintenance))(rng, level, when, day)
    rules = f"Today is {full_date(today)}. {CALENDAR} Anything can be booked for any day of the week."
    return acting(
        request(rng, "operations", rules, TOOLS, [user(text)]),
        [call(name, **arguments)],
        [call(name, **arguments | {"day": str(day - timedelta(1))})],
    )
