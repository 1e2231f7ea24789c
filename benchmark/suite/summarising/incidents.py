"""An engineers' log of an outage, for a director."""

from itertools import accumulate
from random import Random

from benchmark.suite.business import clock, codes, long_date, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import writing

SERVICES = (
    ("Online checkout", "orders"),
    ("The booking system", "reservations"),
    ("The invoicing service", "invoices"),
    ("The dispatch system", "shipments"),
)
# A cause, its cure, and what will prevent it.
CAUSES = (
    ("an expired security certificate", "renewing the certificate", "automate certificate renewal"),
    ("a full database disk", "clearing old logs", "add an alert for low disk space"),
    ("a faulty software release", "rolling the release back", "release to a few servers first"),
    ("a mistyped firewall rule", "restoring the previous rules", "have firewall changes reviewed"),
    ("a report that locked the database", "stopping the report", "run reports on a separate copy"),
)
SUSPECTS = (
    "an attack from outside",
    "a fault at the hosting provider",
    "a surge of traffic from a promotion",
)


def incident_brief(rng: Random, level: Level) -> Example:
    (service, items), (cause, cure, prevention) = rng.choice(SERVICES), rng.choice(CAUSES)
    [incident], suspect = codes(rng, "INC", 1), rng.choice(SUSPECTS)
    host = f"{rng.choice(('app', 'core', 'edge'))}-prod-{rng.randint(11, 48)}"
    times = list(accumulate((rng.randint(13, 24) for _ in range(11)), initial=rng.randrange(480, 840)))
    estimate, failed, tests = rng.randrange(800, 1000, 50), rng.randint(420, 790), rng.randint(21, 60)
    hard, recovered = level is Level.HARD, rng.random() < 0.5
    minutes = times[8] - times[0] - (times[5] - times[4] if hard else 0)
    affected = failed - tests if hard else failed
    aftermath = "have been reprocessed" if recovered else "will have to be submitted again"
    whose = "Those from customers" if hard else "All were from customers, and they"
    log = [
        (Level.EASY, f"{service} is down for all customers as of now. The errors come from {host}."),
        (Level.MEDIUM, f"On-call engineer suspects {suspect}."),
        (Level.MEDIUM, f"Support's rough guess is that {estimate} {items} will fail."),
        (Level.HARD, f"Restarting {host}. A status page update has been drafted."),
        (Level.HARD, "The restart has worked: service is fully back as of now."),
        (Level.HARD, "Down again for everyone as of now, with the same errors."),
        (Level.MEDIUM, "The first theory is ruled out: the network graphs show nothing unusual."),
        (Level.EASY, f"Cause confirmed as {cause}. We are {cure}."),
        (
            Level.EASY,
            "Service restored as of now." + ("" if level else f" It was down for {minutes} minutes."),
        ),
        (Level.EASY, f"The logs show {failed} failed {items}. {whose} {aftermath}."),
        (Level.HARD, f"Note that {tests} of those failures were our own automated tests, not customers'."),
        (Level.EASY, f"Incident closed. Agreed follow-up, not yet started: {prevention}."),
    ]
    lines = [
        f"{clock(time)} {text}" for time, (least, text) in zip(times, log, strict=True) if least <= level
    ]
    return writing(
        material="\n".join([f"Log of {incident}, {long_date(some_weekday(rng))}", *lines]),
        ask=f"Brief the {rng.choice(('finance', 'sales', 'operations', 'managing'))} director on this "
        "incident, in plain language. Give its reference, the total time that the service was down as one "
        f"number of minutes, how many customer {items} failed and what becomes of them, the cause, and the "
        "follow-up. Leave out server names, early estimates and theories that proved wrong.",
        words=80,
        keep=[incident, str(minutes), str(affected)],
        omit=[host, *([str(estimate)] if level else [])],
        points=[
            f"It says that the service was down for {minutes} minutes in all, and that {affected} customer "
            f"{items} failed, which {aftermath}.",
            f"It gives the cause as {cause}" + (f", and does not mention {suspect}." if level else "."),
            f"It gives the follow-up ({prevention}) as still to be done.",
        ],
        right=f"{incident}: {service} was down for {minutes} minutes in all because of {cause}, and was "
        f"restored by {cure}. The {affected} customer {items} that failed {aftermath}. To prevent a repeat, "
        f"we will {prevention}.",
        slip=(f"The {affected}", f"The {failed if hard else estimate}"),
    )
