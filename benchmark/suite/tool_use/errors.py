"""A call has failed, and its error holds what is needed to try again."""

from random import Random

from benchmark.suite.business import CITIES, clock, codes, listed, long_date, shuffled, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import (
    DATE,
    TEXT,
    TIME,
    WHOLE,
    acting,
    array,
    call,
    exchange,
    one_of,
    request,
    tool,
    user,
)

RECOVER = "If a call fails, use the details in the error to finish the job."


def short_of_stock(rng: Random, level: Level) -> Example:
    cities = rng.sample(CITIES, 7)
    destination, tried, *sources = cities
    [sku], units = codes(rng, "SKU", 1), rng.randrange(40, 160, 5)
    route = {
        "sku": TEXT,
        "units": WHOLE,
        "source": one_of(sorted(cities)),
        "destination": one_of(sorted(cities)),
    }
    tools = [
        tool("transfer_stock", "Move stock from one depot to another.", **route),
        tool("order_stock", "Buy new stock from the supplier.", sku=TEXT, units=WHOLE),
    ]
    # What each would have left, from the nearest outwards. The first that will do is at `level + 1`.
    too_little = (-rng.randint(3, 15), -rng.randint(1, 5), rng.randint(1, 9))
    spare = [*too_little[: level + 1], rng.randint(10, 20), 90]
    depots = []
    for place, (city, extra) in enumerate(zip(sources, spare, strict=False)):
        reserved = rng.randint(12, 60) if level else 0
        stock = {"on_hand": units + extra + reserved} | ({"reserved": reserved} if level else {})
        depots.append(
            {"depot": city, f"km_to_{destination.lower()}": 150 * place + rng.randint(200, 340), **stock}
        )
    rules = (
        "If a depot is short, send the whole quantity from the nearest single depot that can supply it.",
        "Reserved units are part of what is on hand, and cannot be moved.",
        "A transfer must leave at least 10 unreserved units behind.",
    )
    moved = {"sku": sku, "units": units, "destination": destination}
    error = {"error": "insufficient_stock", "moved": 0, "other_depots": shuffled(rng, depots)}
    messages = [
        user(f"Move {units} units of {sku} from {tried} to {destination}."),
        *exchange(rng, call("transfer_stock", source=tried, **moved), error),
    ]
    return acting(
        request(rng, "warehouse", " ".join((RECOVER, *rules[: level + 1])), tools, messages),
        [call("transfer_stock", source=sources[level + 1], **moved)],
        [call("transfer_stock", source=sources[level], **moved)],
    )


def slot_taken(rng: Random, level: Level) -> Example:
    [job], day, minutes = codes(rng, "JOB", 1), some_weekday(rng), rng.choice((45, 60, 75))
    tools = [
        tool("book_visit", "Book the engineer for a job.", job_id=TEXT, day=DATE, start=TIME, minutes=WHOLE),
        tool("join_waiting_list", "Wait for a cancellation, on a day with no room.", job_id=TEXT, day=DATE),
    ]
    travel = rng.choice((15, 20)) if level is Level.HARD else 0
    first = start = rng.randrange(420, 510, 15)
    busy = []
    # The first gap that is long enough follows the visit at `level`.
    for slack in [*(-rng.choice((5, 10)) for _ in range(level)), rng.choice((0, 5, 10)), 20, 0]:
        end = start + rng.choice((30, 40, 50))
        busy.append((start, end))
        start = end + minutes + 2 * travel + slack
    text = (
        f"Book {minutes} minutes for {job} on {long_date(day)} at {clock(first)}. If that is taken, book the "
        "earliest start that works later that day."
    )
    rule = (
        f"The engineer needs {travel} minutes between the end of any visit and the start of the next."
        if travel
        else "A visit may start at the very minute that another ends."
    )
    visit = {"job_id": job, "day": str(day), "minutes": minutes}
    error = {
        "error": "slot_taken",
        "visits_that_day": [f"{clock(start)}-{clock(end)}" for start, end in busy],
    }
    messages = [user(text), *exchange(rng, call("book_visit", start=clock(first), **visit), error)]
    return acting(
        request(rng, "field service", f"{RECOVER} {rule}", tools, messages),
        [call("book_visit", start=clock(busy[level][1] + travel), **visit)],
        [call("book_visit", start=clock(busy[level + 1][1] + travel), **visit)],
    )


def partly_sent(rng: Random, level: Level) -> Example:
    tools = [
        tool("send_statements", "Email statements to accounts, in one batch.", account_ids=array(TEXT)),
        tool("send_all_statements", "Email a statement to every account on the books."),
    ]
    fates = ["sent", "timeout", "sent", "timeout", "closed", "merged", "merged and sent", "sent", "not tried"]
    fates = fates[: (4, 6, 9)[level]]
    *accounts, successor = codes(rng, "ACC", len(fates) + 1)
    results = {
        "sent": {"status": "sent"},
        "timeout": {"status": "failed", "reason": "mail server timed out"},
        "closed": {"status": "failed", "reason": "account closed"},
        "merged": {"status": "failed", "reason": f"merged into {successor}"},
        "merged and sent": {"status": "failed", "reason": f"merged into {accounts[0]}"},
    }
    tried = shuffled(
        rng,
        (
            {"account_id": each} | results[fate]
            for each, fate in zip(accounts, fates, strict=True)
            if fate in results
        ),
    )
    asked = [each["account_id"] for each in tried] + accounts[len(tried) :]
    again = [accounts[1], accounts[3], *([successor] if level else []), *accounts[len(tried) :]]
    rules = (
        f"{RECOVER} Retry in one batch, with every account that can still get its statement and has not had "
        "it. Closed accounts get none, a merged account is replaced by the one it was merged into, and no "
        "account may get two."
    )
    error = {"error": "batch_interrupted", "attempted": tried}
    messages = [
        user(f"Send this month's statements to {listed(asked)}."),
        *exchange(rng, call("send_statements", account_ids=asked), error),
    ]
    return acting(
        request(rng, "billing", rules, tools, messages),
        [call("send_statements", account_ids=again)],
        [call("send_statements", account_ids=asked)],
    )


def recover_from_error(rng: Random, level: Level) -> Example:
    return rng.choice((short_of_stock, slot_taken, partly_sent))(rng, level)
