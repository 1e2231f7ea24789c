"""A loosely worded request for a freight quote, in mixed units, to be entered on a booking form."""

from datetime import UTC, datetime, time, timedelta
from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, PRODUCTS, companies, long_date, paragraphs, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record

PACKINGS = ("pallets", "crates", "cages", "cases", "boxes")
COUNTS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "half a dozen", 8: "eight", 12: "a dozen"}
FORKLIFT = (
    ("The receiver has a forklift on site.", True),
    ("They used to unload by hand, but they now have a forklift.", True),
    ("There is no loading dock at the far end, though their forklift will be standing by.", True),
    ("The receiver has no forklift.", False),
    ("We have a forklift here, but the receiver does not.", False),
    ("The receiver's forklift was sold last month and has not been replaced.", False),
    ("We will load with our own forklift.", None),
    ("The receiver's gate is on the north side.", None),
)


class Load(NamedTuple):
    packing: str
    pieces: int
    kilograms: int  # of each piece
    centimetres: int
    text: str


def load(rng: Random, packing: str, goods: str, level: Level) -> Load:
    pieces, step, tare = rng.choice(list(COUNTS)), rng.randint(4, 30), rng.randint(8, 25)
    weights = [
        (step * 10, f"{step * 10} kg each"),
        (step * 10, f"{step * pieces / 100} tonnes between them"),
        (step * 9, f"{step * 20} lb apiece"),
        (step * 5 + tare, f"each holding {step * 5} kg of goods and weighing {tare} kg when empty"),
    ]
    size = rng.randrange(80, 200, 5)
    heights = (f"{size} cm", f"{size / 100:g} m", f"{size * 10:,} mm")
    kilograms, weight = rng.choice(weights if level is Level.HARD else weights[:2])
    text = f"{COUNTS[pieces]} {packing} of {goods}, {weight}, {rng.choice(heights)} high"
    return Load(packing, pieces, kilograms, size, text)


def short_request(rng: Random) -> Example:
    origin, destination = rng.sample(CITIES, 2)
    pieces, weight = rng.randint(2, 14), rng.randrange(200, 990, 10)
    cargo = f"{pieces} pallets of {rng.choice(PRODUCTS)}"
    wordings = (
        f"We need to move {cargo} from {origin} to {destination}. The total weight is {weight} kg.",
        f"What would you charge to take {cargo}, {weight} kg in all, to {destination}? We are in {origin}.",
        f"Our customer in {destination} is waiting for {cargo}. The load is in {origin} and is {weight} kg.",
    )
    fields = {
        "destination": Field("the city that the load goes to", destination),
        "pallets": Field("how many pallets, as an integer", pieces),
        "weight_kg": Field("the total weight, as an integer", weight),
    }
    material = f"Message from {companies(rng, 1)[0]}:\n{rng.choice(wordings)}"
    return record(material, "Fill in the freight booking.", fields, destination=origin)


def freight_request(rng: Random, level: Level) -> Example:
    if level is Level.EASY:
        return short_request(rng)
    hard = level is Level.HARD
    packings = rng.sample(PACKINGS, 5 if hard else 2)
    loads = [load(rng, *pair, level) for pair in zip(packings, rng.sample(PRODUCTS, 5), strict=False)]
    destination, office = rng.sample(CITIES, 2)
    unloading, forklift = rng.choice(FORKLIFT)
    day, hour, offset = some_weekday(rng), rng.choice((6, 7, 8, 9, 16, 17, 19)), rng.choice((-8, -6, 8, 10))
    ready = datetime.combine(day, time(hour, 30), UTC) - timedelta(hours=offset)
    parts = [
        f"From: {companies(rng, 1)[0]}\nSubject: Quote needed",
        f"Our {office} office has sold the following to a customer, for delivery to {destination}:\n"
        + "\n".join(f"- {each.text}" for each in loads),
        f"It can be collected from our overseas plant at {hour % 12}:30 {'am' if hour < 12 else 'pm'} on "
        f"{long_date(day)}, plant time (UTC{offset:+}). {unloading}",
    ]
    if hard:
        withdrawn, increased = rng.sample(loads, 2)
        extra = rng.randint(2, 4)
        loads.remove(withdrawn)
        loads.append(increased._replace(pieces=extra))
        parts.append(
            f"PS Leave out the {withdrawn.packing}, which are going by air. There will also be "
            f"{COUNTS[extra]} more {increased.packing}, each the same size and weight as one of those listed."
        )
    fields = {
        "destination": Field("the city that the load goes to", destination),
        "pieces": Field(
            "how many pallets, crates and the like in all, as an integer", sum(each.pieces for each in loads)
        ),
        "weight_kg": Field(
            f"the total weight with packing, as an integer{' (take 1 lb as 0.45 kg)' if hard else ''}",
            sum(each.pieces * each.kilograms for each in loads),
        ),
        "tallest_cm": Field("the greatest height, as an integer", max(each.centimetres for each in loads)),
        "ready_utc": Field("the collection time in UTC, as YYYY-MM-DD HH:MM", f"{ready:%Y-%m-%d %H:%M}"),
        "receiver_has_forklift": Field("true or false, or null if the message does not say", forklift),
    }
    return record(paragraphs(*parts), "Fill in the freight booking.", fields, ready_utc=f"{day} {hour:02}:30")
