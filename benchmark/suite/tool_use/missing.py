"""Acting when every detail is known, and asking when one is not."""

from datetime import timedelta
from random import Random
from typing import Any, NamedTuple

from benchmark.suite.business import CITIES, codes, long_date, money, paragraphs, shuffled, some_monday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    CENTS,
    DATE,
    TEXT,
    Json,
    acting,
    call,
    declining,
    one_of,
    request,
    tool,
    user,
)

RULES = (
    "Never guess a value, and reuse one from another request only when told to. If a required value is "
    "missing or in doubt, call no tool: ask for it, giving the name of the parameter as the tool spells it."
)


class Detail(NamedTuple):
    """A code has a prefix as its `form`; other forms are a day, an amount and a city."""

    form: str
    noun: str
    sentence: str


JOBS = {
    ("raise_purchase_order", "Please raise a purchase order."): {
        "supplier_id": Detail("SUP", "vendor", "The vendor is {}."),
        "total_cents": Detail("amount", "price", "The price is {}."),
        "cost_centre": Detail("CC", "budget code", "Charge it to budget code {}."),
        "needed_by": Detail("day", "deadline", "The deadline for delivery is {}."),
    },
    ("book_hire_car", "Please book a hire car."): {
        "driver_id": Detail("EMP", "driver", "The driver is {}."),
        "pickup_city": Detail("city", "collection point", "The collection point is {}."),
        "pickup_date": Detail("day", "collection day", "The collection day is {}."),
        "project_code": Detail("PRJ", "project", "Bill it to project {}."),
    },
    ("set_up_new_starter", "Please set up a new starter."): {
        "candidate_id": Detail("CAN", "applicant", "The applicant is {}."),
        "manager_id": Detail("EMP", "supervisor", "Their supervisor will be {}."),
        "office_city": Detail("city", "location", "Their location is {}."),
        "start_date": Detail("day", "first day", "Their first day is {}."),
    },
}
SCHEMAS: dict[str, Json] = {"day": DATE, "amount": CENTS, "city": one_of(CITIES[:8])}
TOOLS = [
    tool(
        name,
        wish.removeprefix("Please ").capitalize(),
        **{parameter: SCHEMAS.get(detail.form, TEXT) for parameter, detail in details.items()},
    )
    for (name, wish), details in JOBS.items()
]


def values(rng: Random, form: str) -> list[tuple[str, Any]]:
    """Three different ones, each as it is written and as it is passed."""
    if form == "day":
        monday = some_monday(rng)
        days = [monday + timedelta(days) for days in rng.sample(range(5), 3)]
        return [(long_date(day), str(day)) for day in days]
    if form == "amount":
        return [(money(cents), cents) for cents in rng.sample(range(40000, 90000, 25), 3)]
    return [(each, each) for each in (rng.sample(CITIES[:8], 3) if form == "city" else codes(rng, form, 3))]


def ask_or_act(rng: Random, level: Level) -> Example:
    (name, wish), details = rng.choice(list(JOBS.items()))
    options = {parameter: values(rng, detail.form) for parameter, detail in details.items()}
    # The first detail says who or what the request is about, so it always differs from last time.
    subject, *rest = details
    doubtful, repeated, corrected = shuffled(rng, rest)
    known = rng.random() < 0.55
    chosen = dict.fromkeys(details, 0)
    said = {each: details[each].sentence.format(options[each][0][0]) for each in details}
    earlier = afterthought = ""
    if level:
        last_time = " ".join(details[each].sentence.format(options[each][1][0]) for each in details)
        earlier = f"For reference, this was my last request, which is already done:\n> {last_time}"
        said[repeated], chosen[repeated] = f"Use the same {details[repeated].noun} as last time.", 1
    if level is Level.HARD:
        noun, first, second = details[doubtful].noun, options[doubtful][0][0], options[doubtful][2][0]
        outcome = "confirmed the latter" if known else "promised to find out which"
        said[doubtful] = f"For the {noun}, the form says {first} but the email says {second}."
        afterthought = (
            f"PS: I gave you the wrong {details[corrected].noun}; it should be {options[corrected][2][0]}. "
            f"As for the form and the email, I rang the office and they {outcome}."
        )
        chosen[doubtful] = chosen[corrected] = 2
    elif not known:
        del said[doubtful]
    body = " ".join([wish, said.pop(subject), *shuffled(rng, said.values())])
    asked = request(rng, "office", RULES, TOOLS, [user(paragraphs(earlier, body, afterthought))])
    arguments = {each: options[each][choice][1] for each, choice in chosen.items()}
    borrowed = call(name, **arguments | {doubtful: options[doubtful][1][1]})
    if known:
        return acting(asked, [call(name, **arguments)], [borrowed])
    return declining(
        asked, f"What should I use for `{doubtful}`?", [doubtful, doubtful.replace("_", " ")], borrowed
    )
