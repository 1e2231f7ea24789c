"""The price of a parcel, from a carrier's rate card and its small print."""

from decimal import Decimal
from itertools import accumulate
from math import prod
from random import Random

from benchmark.suite.business import CITIES, companies, listed, money, table
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable

BANDS = (2, 5, 10, 20, 30)
ZONES = "ABC"
EXTRAS = ("Saturday delivery", "a signature on delivery", "fragile handling")


def dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def rate_card(rng: Random, level: Level) -> Example:
    carrier, missing = companies(rng, 1)[0], unanswerable(rng)
    unserved, *cities = rng.sample(CITIES, 10)
    fees = dict(zip(EXTRAS, rng.sample(range(150, 1200, 25), len(EXTRAS)), strict=True))
    extras = "Optional extras\n" + " ".join(
        f"We add {money(fee)} a parcel for {name}." for name, fee in fees.items()
    )
    form = "the amount in dollars, as a number"
    if level is Level.EASY:
        prices = dict(zip(cities[:3], rng.sample(range(1225, 4000, 25), 3), strict=True))
        card = " ".join(f"A parcel to {city} costs {money(price)}." for city, price in prices.items())
        city, other = rng.sample(list(prices), 2)
        question = f"What does it cost to send a parcel to {unserved if missing else city}, with no extras?"
        right = None if missing else dollars(prices[city])
        return from_passages(
            rng, level, [f"{carrier} prices\n{card}", extras], question, form, right, dollars(prices[other])
        )

    members = {zone: cities[place::3] for place, zone in enumerate(ZONES)}
    rates = {
        zone: list(accumulate((rng.randint(4, 9) * 100 + 200 * place for _ in BANDS), initial=300))[1:]
        for place, zone in enumerate(ZONES)
    }
    rows = [
        (f"Up to {band} kg", *(money(rates[zone][row]) for zone in ZONES)) for row, band in enumerate(BANDS)
    ]
    passages = [
        f"{carrier} rates for one parcel\n" + table(("Weight", *(f"Zone {zone}" for zone in ZONES)), rows),
        "Zones\n" + " ".join(f"Zone {zone} covers {listed(names)}." for zone, names in members.items()),
        extras,
    ]
    zone, new_zone = rng.sample(ZONES, 2)
    city, extra = rng.choice(members[zone]), rng.choice(EXTRAS)
    weights = [rng.randint(1, 18) + rng.choice((0.2, 0.5, 0.8)) for _ in range(level)]
    parcels, charged, fuel, sent = [f"{weight} kg" for weight in weights], weights, 0, ""
    if level is Level.HARD:
        sizes = [
            (rng.choice((30, 40, 60)), rng.choice((30, 40, 45)), rng.choice((20, 35, 40))) for _ in weights
        ]
        parcels = [
            f"{text} ({' × '.join(map(str, size))} cm)" for text, size in zip(parcels, sizes, strict=True)
        ]
        charged = [max(weight, prod(size) / 5000) for weight, size in zip(weights, sizes, strict=True)]
        levies = dict(zip(("May", "June", "July"), rng.sample(range(4, 16), 3), strict=True))
        month, moved = rng.choice(list(levies)), rng.choice((city, city, *members[zone]))
        fuel, sent = levies[month], f" on {rng.randint(2, 28)} {month}"
        zone = new_zone if moved == city and month != "May" else zone
        passages += [
            "Bulky parcels\nA parcel is rated on its actual or volumetric weight, whichever is greater. "
            "The volumetric weight in kg is length × width × height in cm, divided by 5,000.",
            "Fuel levy\nA levy is added to the rate, but not to extras. It is "
            f"{listed([f'{percent}% in {name}' for name, percent in levies.items()])}.",
            f"Notice to customers\nFrom 1 June, {moved} moves to zone {new_zone}.",
        ]
    carriage = sum(rates[zone][sum(weight > band for band in BANDS)] for weight in charged)
    total = carriage * (100 + fuel) // 100 + fees[extra] * len(weights)
    question = (
        f"We are sending {listed([f'a parcel of {text}' for text in parcels])} to "
        f"{unserved if missing else city}{sent}, {'both ' * (len(parcels) > 1)}with {extra}. "
        "What is the total charge?"
    )
    return from_passages(
        rng, level, passages, question, form, None if missing else dollars(total), dollars(carriage)
    )
