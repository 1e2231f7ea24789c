"""A support thread, for the colleague who takes it over."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import codes, companies, paragraphs
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, dollars, spaced_days, writing

# The equipment, its fault, two remedies, and a stopgap.
CASES = (
    (
        "label printer",
        "prints every third label blank",
        "cleaning the print head",
        "changing the roll",
        "printing one label at a time",
    ),
    (
        "cold-room unit",
        "drifts above its set temperature",
        "defrosting the coil",
        "resetting the thermostat",
        "keeping stock in the spare fridge",
    ),
    (
        "card terminal",
        "drops its connection mid-payment",
        "updating the firmware",
        "swapping the cable",
        "taking payments by link",
    ),
    (
        "pallet wrapper",
        "stops halfway through a cycle",
        "rethreading the film",
        "wiping the height sensor",
        "wrapping by hand",
    ),
    (
        "coffee machine",
        "loses pressure after a few cups",
        "descaling the boiler",
        "replacing the filter",
        "using a borrowed urn",
    ),
    (
        "franking machine",
        "jams on thick envelopes",
        "adjusting the feed guide",
        "cleaning the rollers",
        "buying stamps",
    ),
)
GRUMBLES = (
    "This could hardly have come in a worse week.",
    "We have been with you for six years and never had trouble like it.",
    "My manager asks me about it every morning.",
)


def ticket_handover(rng: Random, level: Level) -> Example:
    device, fault, *remedies, stopgap = rng.choice(CASES)
    first_try, second_try = rng.sample(remedies, 2)
    [ticket], (serial, wrong_serial), [customer] = (
        codes(rng, "TKT", 1),
        codes(rng, "SN", 2),
        companies(rng, 1),
    )
    days = spaced_days(rng, 3)
    booked, offered, moved, delayed = map(day_month, (*days, days[-1] + timedelta(7)))
    door = str(rng.randrange(100000, 1000000))
    wanted, percent = rng.randrange(410, 700, 10), rng.choice((30, 40, 60))
    demanded, credit = dollars(wanted), dollars(wanted * percent // 100)
    floated = dollars(wanted - rng.randrange(40, 120, 10))
    visit, approved, hard = (booked, moved, delayed)[level], rng.random() < 0.6, level is Level.HARD
    told = approved and rng.random() < 0.5
    thread = [
        (
            Level.EASY,
            f"Customer: Our {device} {fault}. The serial number is {wrong_serial if level else serial}. "
            f"{rng.choice(GRUMBLES)}",
        ),
        (Level.EASY, f"Agent: I am sorry about that. Could you try {first_try}?"),
        (Level.EASY, f"Customer: Done, and it made no difference. For now we are {stopgap}."),
        (Level.MEDIUM, f"Agent: Thank you. The next thing to try is {second_try}."),
        (Level.MEDIUM, "Customer: That seems to have cured it! You can probably close this."),
        (Level.MEDIUM, "Customer: I spoke too soon. It is doing exactly the same this morning."),
        (Level.EASY, f"Agent: I have booked an engineer for {booked}. How do they get in?"),
        (Level.EASY, f"Customer: By the side door. The code is {door}."),
        (Level.HARD, f"Customer: And I think {demanded} off our next bill would be fair."),
        (Level.HARD, f"Internal note, agent: Could we offer {floated}? I have said nothing to them yet."),
        (
            Level.MEDIUM,
            "Customer: We turn out to be closed on that day. Also, the serial I gave was from our other "
            f"{device}, which is fine. The faulty one is {serial}.",
        ),
        (Level.MEDIUM, f"Agent: Noted. I can do {offered} or {moved} instead."),
        (Level.MEDIUM, "Customer: The later one, please."),
        (Level.MEDIUM, "Agent: That is confirmed."),
        (
            Level.HARD,
            f"Internal note, supervisor: The agent's figure is too high. I have asked Finance for "
            f"{percent}% of what the customer wants.",
        ),
        (
            Level.HARD,
            "Internal note, Finance: "
            f"{'The credit is approved.' if approved else 'We will decide after the visit.'}",
        ),
        (
            Level.HARD,
            "Agent: I am sorry, but the engineer has to come exactly a week later than we agreed."
            + f" The good news is that we will credit you {percent}% of what you asked for." * told,
        ),
        (Level.HARD, "Customer: Very well. We will be here."),
    ]
    status = "has been approved" if approved else "awaits Finance's decision"
    knowledge = "has been told of it" if told else "has not been told"
    compensation = f"A credit of {credit} {status}; the customer {knowledge}." if hard else ""
    tried = f"{first_try} and {second_try}" if level else first_try
    return writing(
        material=paragraphs(
            f"Ticket {ticket}, {customer}", *(text for least, text in thread if least <= level)
        ),
        ask="Write a handover note for the colleague who takes this ticket next. Give the ticket reference, "
        "the fault and the unit's serial number, what has been tried, how the customer is coping, and the "
        "date of the visit. "
        + (
            "Say where compensation stands, with its latest amount and whether the customer knows. "
            if hard
            else ""
        )
        + "Never copy access codes, and leave out any number, amount or date that no longer applies.",
        words=(70, 80, 100)[level],
        keep=[ticket, serial, visit, *([credit] if hard else [])],
        omit=[door, *([wrong_serial, booked, offered] if level else []), *([floated, moved] if hard else [])],
        points=[
            f"It says that the {device} {fault}, and does not present this as fixed.",
            f"It says what was tried without lasting success ({tried}), and that the customer is {stopgap}.",
            f"It says that an engineer is due on {visit}.",
            compensation and f"It conveys this: {compensation}",
        ],
        right=f"{ticket}: the {device} at {customer} ({serial}) still {fault}, despite {tried}. They are "
        f"{stopgap} until the engineer comes on {visit}. {compensation}",
        slip=(serial, wrong_serial) if level else (visit, f"{visit} (door code {door})"),
    )
