"""An equipment journal, in which an item's last mention is not always where it ended up."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, TEAMS, codes, companies, paragraphs
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

EQUIPMENT = ("generator", "projector", "forklift", "compressor", "floor polisher", "survey kit")
MOVES = (
    "{asset} was moved to {city} at the request of {team}.",
    "{team} signed for {asset} on its arrival in {city}.",
    "The weekly van took {asset} to {city}, where it was unloaded.",
    "{asset} has been transferred to the {city} depot for use by {team}.",
)
NON_MOVES = (
    "{asset} passed its safety inspection, and {team} filed the certificate.",
    "{team} asked for {asset} to be sent to {city}, but the request was refused.",
    "A spare part for {asset} was ordered from a dealer in {city}.",
    "An engineer came from {city} to service {asset} where it stands.",
)


class Position(NamedTuple):
    city: str
    steps: int = 0  # how many more entries must be traced to learn the city


class Journal:
    def __init__(self, rng: Random, assets: list[str]) -> None:
        self.rng, self.assets = rng, assets
        self.history = {asset: [Position(rng.choice(CITIES))] for asset in assets}
        self.entries = [
            f"{asset}, a {rng.choice(EQUIPMENT)}, was registered in {self.at(asset).city}."
            for asset in assets
        ]
        # Only a move that nothing has relied on since may be struck out, so history has one reading.
        self.retractable: dict[str, int] = {}

    def at(self, asset: str) -> Position:
        return self.history[asset][-1]

    def write(self, level: Level) -> None:
        rng = self.rng
        asset, other = rng.sample(self.assets, 2)
        here, there = self.at(asset), self.at(other)
        city = rng.choice([each for each in CITIES if each != here.city])
        event = rng.choice(("move", "move", "note", "note", "retract", "swap", "follow")[: (4, 5, 7)[level]])
        if event == "retract" and asset in self.retractable:
            earlier = self.history[asset][-2]
            self.history[asset].append(Position(earlier.city, earlier.steps + 1))
            text = f"Entry {self.retractable.pop(asset)} was made in error: that move never took place."
        elif event in ("swap", "follow") and here.city != there.city:
            self.history[asset].append(Position(there.city, there.steps + 1))
            text = f"{asset} was sent to the depot that holds {other} at present."
            if event == "swap":
                self.history[other].append(Position(here.city, here.steps + 1))
                text = f"{asset} and {other} changed places, each going to the other's depot."
            self.retractable.pop(asset, None)
            self.retractable.pop(other, None)
        else:
            text = rng.choice(MOVES if event == "move" else NON_MOVES)
            text = text.format(asset=asset, city=city, team=rng.choice(TEAMS))
            if event == "move":
                self.history[asset].append(Position(city))
                self.retractable[asset] = len(self.entries) + 1
        self.entries.append(text)


def asset_location(rng: Random, level: Level) -> Example:
    count = entry_count(rng, level, 24)
    journal = Journal(rng, codes(rng, "EQ", count // 8))
    while len(journal.entries) < count:
        journal.write(level)
    moved = [asset for asset, history in journal.history.items() if len(history) > 2]
    asset = min(moved, key=lambda each: abs(journal.at(each).steps - (0, 1, 3)[level]))
    before, last = journal.history[asset][-2:]
    material = paragraphs(
        f"{companies(rng, 1)[0]} equipment journal, oldest entry first. There is one depot in each city.",
        "\n".join(f"{number}. {text}" for number, text in enumerate(journal.entries, 1)),
    )
    question = f"In which city is {asset} at the end of the journal?"
    return short_answer(level, material, question, "the name of the city", last.city, before.city)
