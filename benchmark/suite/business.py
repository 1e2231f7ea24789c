"""The fictional firms, goods and paperwork conventions that tasks are written with."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import product
from random import Random

NAME_STARTS = (
    *("Alder", "Brindle", "Corve", "Dunner", "Elver", "Fallow", "Garrow", "Hessel", "Isker", "Jarrow"),
    *("Kelder", "Lurran", "Marle", "Norrel", "Osker", "Pellam", "Quarren", "Ruddle", "Sorrel", "Tarrow"),
)
NAME_ENDS = (
    *("beck", "brook", "combe", "croft", "dale", "fold", "garth", "gate", "haven"),
    *("holt", "hurst", "mere", "moor", "ridge", "stead", "vale", "wick", "wold"),
)
TRADES = ("Supplies", "Trading", "Industries", "Group", "Partners", "Works", "Systems", "Holdings")
PRODUCTS = (
    *("desk lamps", "office chairs", "monitor arms", "label printers", "safety helmets", "storage bins"),
    *("barcode scanners", "first-aid kits", "whiteboards", "headsets", "stepladders", "water filters"),
)
TEAMS = ("Finance", "Legal", "Marketing", "Security", "Facilities", "Procurement", "Support", "Logistics")
CITIES = (
    *("Leeds", "Lyon", "Porto", "Graz", "Turin", "Ghent", "Cork", "Bergen"),
    *("Brno", "Bilbao", "Utrecht", "Bremen", "Tampere", "Aarhus", "Basel", "Riga"),
)
# Spelt out, because `strftime` follows the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def companies(rng: Random, count: int) -> list[str]:
    """No two begin with the same word."""
    names = rng.sample(list(product(NAME_STARTS, NAME_ENDS)), count)
    return [f"{start}{end} {rng.choice(TRADES)}" for start, end in names]


def codes(rng: Random, prefix: str, count: int) -> list[str]:
    return [f"{prefix}-{number}" for number in rng.sample(range(1000, 10000), count)]


def shuffled[T](rng: Random, items: Iterable[T]) -> list[T]:
    copy = list(items)
    rng.shuffle(copy)
    return copy


def some_monday(rng: Random) -> date:
    return date(2024, 1, 8) + timedelta(weeks=rng.randrange(96))


def some_weekday(rng: Random) -> date:
    return some_monday(rng) + timedelta(rng.randrange(5))


def long_date(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def full_date(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()]} {long_date(day)}"


def clock(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def money(cents: int, sign: str = "$") -> str:
    return f"{sign}{cents / 100:,.2f}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return "\n".join(" | ".join(map(str, row)) for row in (header, *rows))


def paragraphs(*parts: str) -> str:
    """Empty parts are left out."""
    return "\n\n".join(filter(None, parts))
