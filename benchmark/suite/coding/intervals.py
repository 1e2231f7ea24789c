"""Free time between bookings that overlap."""

from itertools import pairwise
from random import Random

from benchmark.suite.business import clock
from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem
from benchmark.suite.example import Example, Level

RESOURCES = ("meeting room", "loading bay", "test rig", "recording studio", "service ramp")


def gaps(
    bookings: list[tuple[str, str]],
    hours: tuple[int, int],
    units: int = 1,
    buffer: int = 0,
    pause: tuple[int, int] = (0, 0),
    grid: int = 1,
    shortest: int = 1,
) -> list[tuple[str, str]]:
    spans = [[int(time[:2]) * 60 + int(time[3:]) for time in booking] for booking in bookings]
    busy = [(start, end + buffer) for start, end in spans] + [pause] * units
    moments = {moment for span in [*busy, hours] for moment in span if hours[0] <= moment <= hours[1]}
    free: list[list[int]] = []
    for start, end in pairwise(sorted(moments)):
        if sum(first <= start < last for first, last in busy) >= units:
            continue
        if free and free[-1][1] == start:
            free[-1][1] = end
        else:
            free.append([start, end])
    trimmed = [(start + -start % grid, end - end % grid) for start, end in free]
    return [
        (f"{start // 60:02}:{start % 60:02}", f"{end // 60:02}:{end % 60:02}")
        for start, end in trimmed
        if end - start >= shortest
    ]


def find_gaps(rng: Random, level: Level) -> Example:
    resource = rng.choice(RESOURCES)
    opens, closes = rng.randrange(420, 600, 30), rng.randrange(960, 1140, 30)
    lunch, buffer = rng.choice((720, 750, 780)), rng.choice((10, 20))
    units, grid, shortest = rng.randint(2, 3), rng.choice((15, 30)), rng.choice((60, 90))
    several = Rule(
        f"We have {units} identical {resource}s under this one diary, so a moment is free as long as fewer "
        f"than {units} bookings occupy it.",
        {"units": units},
        misreadings=[{"units": 1}, {"units": units + 1}],
    )
    rules = drawn(
        rng,
        level,
        (1, 3, 3),
        Rule(
            f"The {resource} is open from {clock(opens)} to {clock(closes)}. Bookings may lie partly or "
            "wholly outside those hours.",
            {"hours": (opens, closes)},
        ),
        Rule("A booking occupies the time from its start up to, but not including, its end."),
        Rule(
            f"Every booking also occupies the {buffer} minutes after its end, for clearing up.",
            {"buffer": buffer},
            Level.EASY,
        ),
        *([several] if level is Level.HARD else []),
        Rule(
            f"Nothing is free from {clock(lunch)} to {clock(lunch + 40)}, when the staff are at lunch.",
            {"pause": (lunch, lunch + 40)},
            Level.EASY,
        ),
        Rule("A slot is a whole unbroken stretch of free time, so slots never touch and are never empty."),
        Rule(
            f"Then round each slot's start up, and its end down, to a multiple of {grid} minutes on the "
            "clock. Drop a slot if nothing is left of it.",
            {"grid": grid},
            Level.MEDIUM,
        ),
        Rule(
            f"Last, drop slots shorter than {shortest} minutes.",
            {"shortest": shortest},
            Level.EASY,
            [{"shortest": shortest + 1}],
        ),
    )

    def draw() -> Arguments:
        starts = [rng.randrange(opens - 90, closes + 60, 10) for _ in range(rng.randint(2, 4 + 2 * level))]
        return ([(clock(start), clock(start + rng.choice((20, 30, 60, 90, 180)))) for start in starts],)

    return problem(
        rng,
        name="free_slots",
        brief=f"Write `free_slots(bookings)` for the diary of our {resource}. `bookings` is one day's list "
        "of `(start, end)` tuples of 'HH:MM' times; they are unsorted and may overlap. Return the free slots "
        "in the same form, earliest first.",
        rules=rules,
        solve=gaps,
        draw=draw,
        edges=[
            ([],),
            ([("06:00", "20:00")] * units,),
            ([("11:00", "11:30"), ("10:00", "11:00")] * (units - 1),),
            ([("05:00", "06:00"), ("20:00", "21:00")] * units,),
        ],
    )
