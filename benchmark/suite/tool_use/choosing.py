"""Which of several similar tools does what is wanted."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import clock, codes, listed, paragraphs, shuffled, table
from benchmark.suite.example import Example, Level
from benchmark.suite.tool_use.chat import TEXT, acting, call, request, tool, user


class Action(NamedTuple):
    name: str
    description: str
    plain: str
    oblique: str


DESKS = {
    ("invoice_id", "INV"): (
        Action(
            "void_invoice",
            "Cancel an unpaid invoice that should never have been issued.",
            "Void {}, please.",
            "{} duplicates an earlier bill. Nothing has been paid on it, and it should not exist.",
        ),
        Action(
            "write_off_invoice",
            "Close a valid, unpaid invoice as a bad debt.",
            "Write off {} as a bad debt.",
            "{} was billed correctly, but the customer has been liquidated. Clear it from what we are owed.",
        ),
        Action(
            "refund_invoice",
            "Return in full the money paid on an invoice.",
            "Refund {} in full.",
            "They paid {} and then the event was called off. They should have all of it back.",
        ),
        Action(
            "resend_invoice",
            "Email a copy of an invoice, with no demand for payment.",
            "Email the customer another copy of {}.",
            "Their auditors need {} for the file, and the original has been lost.",
        ),
        Action(
            "send_reminder",
            "Email a demand for payment of an overdue invoice.",
            "Send a payment reminder for {}.",
            "They have {} and agree with it, but three weeks past its date there is no money. Nudge them.",
        ),
        Action(
            "hold_collection",
            "Pause reminders on an invoice, which remains owed.",
            "Pause the reminders on {}.",
            "We still expect the money for {}, but they must not be chased while we look at their query.",
        ),
    ),
    ("account_id", "ACC"): (
        Action(
            "unlock_account",
            "Lift the lock set by failed sign-ins. The password is kept.",
            "Unlock {}, please.",
            "The holder of {} knows the password, but tried five times with caps lock on and is shut out.",
        ),
        Action(
            "reset_password",
            "Email a link for choosing a new password.",
            "Send a password reset to {}.",
            "Back from leave, the holder of {} has the authenticator but no idea what to type before it.",
        ),
        Action(
            "reset_second_factor",
            "Unpair the authenticator so that a new one can be enrolled.",
            "Reset the second factor on {}.",
            "The password for {} works, but the six-digit codes go to a phone that was traded in.",
        ),
        Action(
            "end_sign_ins",
            "Sign an account out on all devices. It can sign in again at once.",
            "Sign {} out everywhere.",
            "{} was left open on a hotel computer. Deal with that, but its holder has to keep working.",
        ),
        Action(
            "suspend_account",
            "Block all access until further notice, keeping the data.",
            "Suspend {} until further notice.",
            "The holder of {} is on a career break: no access from today, but nothing may be lost.",
        ),
        Action(
            "erase_account",
            "Remove an account and its data for good.",
            "Erase {} and its data permanently.",
            "The retention period for {} has ended, and Legal says we may keep no trace of it.",
        ),
    ),
    ("order_id", "ORD"): (
        Action(
            "cancel_order",
            "Call off an order that has not left the warehouse.",
            "Cancel {}; it has not shipped.",
            "{} is still on the packing bench, and the buyer no longer wants it at all.",
        ),
        Action(
            "hold_order",
            "Keep an unshipped order in the warehouse until it is released.",
            "Put {} on hold in the warehouse.",
            "The buyer still wants {}, but their site is flooded. It must not go out until they say so.",
        ),
        Action(
            "recall_shipment",
            "Have the carrier turn back an order that is in transit.",
            "Recall {} from the carrier.",
            "{} is on the lorry, and the card used for it was stolen. It must not arrive.",
        ),
        Action(
            "book_return",
            "Collect a delivered order from the buyer.",
            "Book a return collection for {}.",
            "{} was signed for yesterday, but it does not fit their racking and they want it gone.",
        ),
        Action(
            "trace_shipment",
            "Ask the carrier to search for an order that has gone missing.",
            "Have the carrier trace {}.",
            "{} left us nine days ago and has had no scan since. The buyer still wants it found.",
        ),
        Action(
            "expedite_order",
            "Move an unshipped order to the front of the picking queue.",
            "Expedite {}, please.",
            "{} is due to be picked next week, but the buyer's line stops without it. Get it out today.",
        ),
    ),
}
ACTIONS = [(parameter, prefix, action) for (parameter, prefix), desk in DESKS.items() for action in desk]
OPENINGS = ("Morning.", "One for you:", "Quick request.", "This has just come in:", "Next on the list:")
HOURS_ALLOWED = {"P1": 1, "P2": 2, "P3": 4}


def queue(rng: Random, wanted: str, others: list[str]) -> str:
    """A table of tickets in which `wanted` is the one to take."""
    done, taken, *later = others
    # In the order in which they fall due.
    tickets = [*shuffled(rng, (done, taken)), wanted, *later]
    numbers = dict(zip(tickets, codes(rng, "TK", len(tickets)), strict=True))
    # Shown as P2, the lowered ticket seems to be the first due.
    lowered, *rest = shuffled(rng, later)
    regraded = {lowered: "P3", rng.choice((wanted, *rest[:2])): "P1"}
    rows, notes = [], [f"A colleague has taken {numbers[taken]}."]
    for ticket, due in zip(tickets, sorted(rng.sample(range(720, 780, 3), len(tickets))), strict=True):
        priority = shown = rng.choice(list(HOURS_ALLOWED))
        if ticket in regraded:
            priority, shown = regraded[ticket], "P2"
            notes.append(f"{numbers[ticket]} is now {priority}, counted from when it was logged.")
        logged = clock(due - 60 * HOURS_ALLOWED[priority])
        rows.append((numbers[ticket], shown, logged, "done" if ticket == done else "open", ticket))
    allowances = listed([f"{60 * hours} minutes for {name}" for name, hours in HOURS_ALLOWED.items()])
    return paragraphs(
        table(("Ticket", "Priority", "Logged", "State", "Request"), shuffled(rng, rows)),
        f"Since this list was made: {' '.join(shuffled(rng, notes))}",
        f"The time allowed from logging is {allowances}. Deal with just one of today's tickets: of those "
        "that are open and that nobody has taken, the one that falls due first.",
    )


def choose_tool(rng: Random, level: Level) -> Example:
    target, *others = shuffled(rng, ACTIONS)
    parameter, prefix, action = target
    similar = [other for other in others if other[0] == parameter]
    offered = [target, *(similar[:2], similar + others[:3], others)[level]]
    [subject] = codes(rng, prefix, 1)
    text = (action.plain if level is Level.EASY else action.oblique).format(subject)
    if level is Level.HARD:
        rivals = [other.oblique.format(*codes(rng, start, 1)) for _, start, other in others[:7]]
        text = queue(rng, text, rivals)
    else:
        text = f"{rng.choice(OPENINGS)} {text}"
    tools = [tool(each.name, each.description, **{key: TEXT}) for key, _, each in dict.fromkeys(offered)]
    return acting(
        request(rng, "service desk", "Each request takes exactly one action.", tools, [user(text)]),
        [call(action.name, **{parameter: subject})],
        [call(similar[0][2].name, **{parameter: subject})],
    )
