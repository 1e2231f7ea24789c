"""Whom to page: a join across an inventory, a service catalogue, a rota and the notices that change them."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import codes, full_date, long_date, shuffled, some_monday, table
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable

SERVICES = ("checkout", "search", "payroll", "invoicing", "bookings", "messaging", "reporting", "sign-in")
SQUADS = ("Amber", "Cobalt", "Indigo", "Jade", "Ochre", "Slate")
OWNERSHIP = (
    "The {service} service is looked after by {squad}.",
    "{squad} answers for the {service} service.",
    "Faults in the {service} service go to {squad}.",
)


def on_call(rng: Random, level: Level) -> Example:
    squads, missing = rng.sample(SQUADS, 3 + (level is Level.HARD)), unanswerable(rng)
    unlisted, *services = rng.sample(SERVICES, len(squads) + 1)
    owners = dict(zip(services, squads, strict=True))
    service = rng.choice(services)
    catalogue = [rng.choice(OWNERSHIP).format(service=name, squad=squad) for name, squad in owners.items()]
    passages = ["Service catalogue: the team for each service\n" + " ".join(catalogue)]
    if level is Level.EASY:
        question = f"Which team is responsible for the {unlisted if missing else service} service?"
        right, wrong = (
            None if missing else owners[service],
            rng.choice([s for s in squads if s != owners[service]]),
        )
        return from_passages(rng, level, passages, question, "the team's name, in one word", right, wrong)

    first = some_monday(rng)
    mondays = [first + timedelta(weeks=week) for week in range(4)]
    pagers = iter(codes(rng, "PG", 30))
    rota = {squad: [next(pagers) for _ in mondays] for squad in shuffled(rng, squads)}
    rows = [
        (long_date(monday), *(shifts[week] for shifts in rota.values()))
        for week, monday in enumerate(mondays)
    ]
    passages.append(
        "On-call rota\nEach shift runs from 09:00 on Monday to 09:00 on the next Monday.\n"
        + table(("Shift begins", *rota), rows)
    )
    week = rng.randint(1, 2) + 3 * missing
    day, hour = first + timedelta(weeks=week, days=rng.randint(1, 6)), rng.randint(10, 22)
    if level is Level.HARD and rng.random() < 0.5:
        day, hour = first + timedelta(weeks=week + 1), rng.randint(1, 7)
    squad = owners[service]
    successor = rng.choice([each for each in squads if each != squad])
    handover = day + timedelta(rng.choice((-6, -3, -2, 2, 4)))
    passages.append(
        f"Change notice\nFrom {long_date(handover)}, the {service} service belongs to {successor}, "
        "whatever the catalogue says."
    )
    squad, other = (successor, squad) if handover < day else (squad, successor)
    pager, wrong, subject = rota[squad][min(week, 3)], rota[other][min(week, 3)], f"The {service} service"
    if level is Level.HARD:
        hosts = dict(zip(services, codes(rng, "host", len(services)), strict=True))
        inventory = [(host, name) for name, host in shuffled(rng, hosts.items())]
        passages.append("Inventory\n" + table(("Machine", "Service"), inventory))
        subject = f"The machine {hosts[service]}"
        notices = []
        for absent, applies in ((pager, rng.random() < 0.6), (wrong, True), (rota[squad][0], True)):
            cover, start = (
                next(pagers),
                day + timedelta(rng.randint(-2, -1) if applies else rng.choice((-5, 1))),
            )
            period = f"from {long_date(start)} to {long_date(start + timedelta(3))}"
            notices.append(f"{cover} stands in for {absent} {period}.")
            pager = cover if absent == pager and applies else pager
        passages.append("Cover arrangements\n" + "\n".join(shuffled(rng, notices)))
    question = f"{subject} fails at {hour:02}:30 on {full_date(day)}. Which pager is on call for it?"
    return from_passages(
        rng, level, passages, question, "the pager's code (PG-…)", None if missing else pager, wrong
    )
