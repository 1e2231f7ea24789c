"""A request that changes over several turns before it is carried out."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from benchmark.suite.business import clock, codes, full_date, some_monday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    DATE,
    TEXT,
    TIME,
    WHOLE,
    Json,
    acting,
    assistant,
    call,
    exchange,
    one_of,
    request,
    tool,
    user,
)

ROOMS = ("Atrium", "Library", "Loft", "Terrace")
CATERING = ("coffee", "sandwiches", "buffet")
EVENTS = ("sales kick-off", "safety briefing", "supplier day", "budget workshop", "induction course")
NOTED = ("Noted.", "Understood. Anything else?", "I have made a note of that.", "All right.")
FIELDS = {
    "room": one_of(ROOMS),
    "day": DATE,
    "start": TIME,
    "end": TIME,
    "guests": WHOLE,
    "catering": one_of(CATERING),
}
TOOLS = [
    tool("create_booking", "Make a new room booking.", **FIELDS),
    tool("amend_booking", "Change a booking. Give every field, changed or not.", booking_id=TEXT, **FIELDS),
    tool("cancel_booking", "Cancel a booking for good, losing the deposit.", booking_id=TEXT),
]


@dataclass(frozen=True)
class Booking:
    room: str
    day: date
    start: int
    minutes: int
    guests: int
    catering: str

    def arguments(self) -> Json:
        times = {"day": str(self.day), "start": clock(self.start), "end": clock(self.start + self.minutes)}
        return {"room": self.room, **times, "guests": self.guests, "catering": self.catering}


def revised(rng: Random, now: Booking, subject: str) -> tuple[str, Booking]:
    room = rng.choice([each for each in ROOMS if each != now.room])
    catering = rng.choice([each for each in CATERING if each != now.catering])
    joining, leaving, shift = rng.randint(5, 9), rng.randint(2, 4), rng.choice((30, 45, 90))
    changes = {
        "room": (f"We would rather have the {room}.", replace(now, room=room)),
        "catering": (f"Switch the catering to {catering}.", replace(now, catering=catering)),
        "day": ("It has to be a day later.", replace(now, day=now.day + timedelta(1))),
        "week": ("Push it back by a week.", replace(now, day=now.day + timedelta(7))),
        "guests": (
            f"Another {joining} people are coming, and {leaving} have dropped out.",
            replace(now, guests=now.guests + joining - leaving),
        ),
        "start": (f"Move the whole thing {shift} minutes later.", replace(now, start=now.start + shift)),
        "length": (
            "Start half an hour earlier, but keep the finish where it is.",
            replace(now, start=now.start - 30, minutes=now.minutes + 30),
        ),
    }
    return changes[subject]


def changed_mind(rng: Random, level: Level) -> Example:
    first = booking = Booking(
        room=rng.choice(ROOMS),
        day=some_monday(rng) + timedelta(rng.randrange(3)),
        start=rng.randrange(570, 810, 15),
        minutes=rng.choice((90, 120, 150)),
        guests=rng.randint(12, 40),
        catering=rng.choice(CATERING),
    )
    wish = (
        f"the {first.room} for our {rng.choice(EVENTS)} on {full_date(first.day)}, from {clock(first.start)} "
        f"to {clock(first.start + first.minutes)}, for {first.guests} guests. Catering: {first.catering}."
    )
    [booking_id], booked = codes(rng, "BK", 1), rng.random() < 0.5
    if booked:
        messages = [
            user(f"Please book {wish}"),
            *exchange(rng, call("create_booking", **first.arguments()), {"booking_id": booking_id}),
            assistant(f"That is booked, as {booking_id}."),
        ]
    else:
        messages = [
            user(f"Do not book until I say so, but we want {wish}"),
            assistant("Understood. I will wait."),
        ]
    subjects = rng.sample(("room", "catering", "day", "week", "guests", "start", "length"), (1, 3, 6)[level])
    if level is Level.HARD:
        subjects.insert(rng.randint(3, 6), "guests")
    withdrawn = rng.randrange(1, len(subjects) - 1) if level is Level.HARD else None
    turns = []
    for place, subject in enumerate(subjects):
        text, changed = revised(rng, booking, subject)
        if place == withdrawn:
            turns += [text, "Sorry, forget my last message. It was about another event."]
        else:
            turns.append(text)
            booking = changed
    if booked and level:
        turns[0] = f"There are some changes. Send nothing until I say so. {turns[0]}"
    for text in turns[:-1]:
        messages += [user(text), assistant(rng.choice(NOTED))]
    messages.append(user(f"{turns[-1]} That is everything, so please go ahead."))
    name, reference = ("amend_booking", {"booking_id": booking_id}) if booked else ("create_booking", {})
    return acting(
        request(rng, "events", "", TOOLS, messages),
        [call(name, **reference, **booking.arguments())],
        [call(name, **reference, **first.arguments())],
    )
