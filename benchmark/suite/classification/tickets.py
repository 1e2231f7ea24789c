"""Customers' messages, to be routed by what is still wanted and not by what is mentioned."""

from random import Random

from benchmark.suite.business import codes, companies, paragraphs, shuffled
from benchmark.suite.classification.labels import defined, label_each, one_label
from benchmark.suite.example import Example, Level

QUEUES = {
    "billing": "charges, invoices and refunds",
    "access": "signing in and permissions",
    "shipping": "parcels that are late, lost or misdirected",
    "defect": "equipment or software that works wrongly",
    "sales": "buying more",
    "privacy": "people's rights over their personal data",
}
REQUESTS = {
    "billing": (
        "The same amount left our bank account twice this month, and we want one of them back.",
        "We agreed on 15% off, yet you have taken the full price. Please put that right.",
        "Our accountant says the tax on your last statement is wrong and needs a corrected copy.",
        "You are still taking money for a service that we gave up in the spring. Please return it.",
        "The scanners arrived and work well, but we were charged for twelve and ordered only ten.",
    ),
    "access": (
        "I have forgotten my password and cannot get into my account.",
        "I lost the phone that receives my sign-in codes, so I am locked out.",
        "Our new bookkeeper has a login, but needs to be given the right to open the reports.",
        "After three wrong guesses my account was frozen. Could you let me back in?",
        "Our only administrator has left, and somebody else needs to be given those powers.",
    ),
    "shipping": (
        "The tracking page says our box was handed over last week, but nobody here has seen it.",
        "The courier took our order to the building we left last year. Can you get it sent on?",
        "We paid ten days ago and the terminals have still not turned up. Where are they?",
        "Only two of the three cartons came off the van. Please trace the other one.",
        "Our parcel has been sitting at the depot for a week. Can you get it moving?",
    ),
    "defect": (
        "The app closes by itself whenever I attach a photo.",
        "The printer came on time, but it leaves a black stripe across every label.",
        "Since the update, the stock report shows every item twice.",
        "I can sign in perfectly well, but pressing Export gives me an empty file.",
        "One of the scanners switches itself off after a minute, even with a full battery.",
    ),
    "sales": (
        "We are opening a second warehouse and would like a quote for equipping it.",
        "Twenty people join us next month. What would it cost to add them?",
        "We have outgrown the starter plan. Could someone talk us through the bigger ones?",
        "Our sister company wants the same set-up as ours. Can you send them an offer?",
        "We would like six more terminals, if you can do a good price.",
    ),
    "privacy": (
        "A former employee has asked that everything you hold about them be erased.",
        "Please send me a copy of all the information that you keep on me as an individual.",
        "I never agreed to my home address being passed to other firms. Who has been given it?",
        "I withdraw my consent to your keeping recordings of my calls.",
        "One of our drivers objects to their movements being stored, and wants those records deleted.",
    ),
}
SETTLED = {
    "billing": (
        "Thank you for the refund, which has come through.",
        "Ignore my note about the invoice; I misread it.",
    ),
    "access": ("The password reset worked, thank you.", "I was locked out earlier, but that has cleared."),
    "shipping": (
        "The missing parcel turned up next door.",
        "You can stop chasing the courier, as the box is here.",
    ),
    "defect": (
        "The crash that I reported has gone since the update.",
        "The faulty reader was only unplugged.",
    ),
    "sales": (
        "We will not need that quote after all.",
        "We may buy more next year, but do not call about it yet.",
    ),
    "privacy": (
        "Thanks for confirming that my data was erased.",
        "Your answer about personal data settled it.",
    ),
}
ORDINALS = ("first", "second", "third", "fourth", "fifth")
STATES = {
    "open": "a point for this queue still needs attention",
    "closed": "a point for this queue was raised, but no longer needs attention",
    "absent": "no point for this queue was raised",
}


def thread(rng: Random) -> tuple[str, dict[str, str]]:
    """Five requests, and later messages that point back at them by position alone."""
    raised = rng.sample(list(QUEUES), len(ORDINALS))
    first, second, third, kept, unmentioned = shuffled(rng, range(len(raised)))
    revived = rng.choice((first, second, third))
    pointers = {
        min(first, second): "Of the two points that I dropped on Tuesday, the one higher up my list",
        max(first, second): "Of the two points that I dropped on Tuesday, the one lower down my list",
        third: "The point that I dropped yesterday",
    }
    still_open, solved = sorted((kept, unmentioned, revived)), rng.randrange(3)
    del still_open[solved]
    text = paragraphs(
        "Monday:\nI have five points for you.\n"
        + "\n".join(f"- {rng.choice(REQUESTS[each])}" for each in raised),
        f"Tuesday:\nPlease drop the {ORDINALS[first]} and {ORDINALS[second]} points on Monday's list.",
        f"Wednesday:\nOn Monday's list again, the {ORDINALS[kept]} point still matters to us, but you "
        f"can forget the {ORDINALS[third]}.",
        f"Thursday:\nI spoke too soon. {pointers[revived]} does need your attention after all.",
        "Friday:\nTake only the points that were still open last night, in Monday's order. The "
        f"{ORDINALS[solved]} of those has now been dealt with.",
    )
    states = {queue: "open" if place in still_open else "closed" for place, queue in enumerate(raised)}
    return text, {queue: states.get(queue, "absent") for queue in QUEUES}


def support_queue(rng: Random, level: Level) -> Example:
    heading = f"Ticket {codes(rng, 'TK', 1)[0]} from {companies(rng, 1)[0]}"
    queues = {each: QUEUES[each] for each in shuffled(rng, QUEUES)}
    if level is Level.HARD:
        text, states = thread(rng)
        question = paragraphs(
            f"Each point belongs to one of these queues.\n{defined(queues)}",
            f"Give the state of each queue at the end of the ticket.\n{defined(STATES)}",
        )
        return label_each(paragraphs(heading, text), question, STATES, states)
    queue, *others = shuffled(rng, QUEUES)
    remarks = [rng.choice(REQUESTS[queue]), *(rng.choice(SETTLED[each]) for each in others[: 3 * level])]
    question = f"Choose the queue for what the customer still needs.\n{defined(queues)}"
    return one_label(level, paragraphs(heading, " ".join(shuffled(rng, remarks))), question, queues, queue)
