"""Which help article to cite, when the customer's words are not the article's and articles are much alike."""

from itertools import product
from random import Random
from typing import NamedTuple

from benchmark.suite.business import codes, shuffled
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable


class Topic(NamedTuple):
    article: str
    questions: tuple[str, str]


# Each pair shares much of its vocabulary, but neither article answers the other's questions.
PAIRS = (
    (
        Topic(
            "To restore a deleted project, open the Bin and choose Put back.",
            ("I removed a whole project by accident. Can I get it back?", "How do I undelete a project?"),
        ),
        Topic(
            "To return a document to an earlier draft, open History and choose Revert.",
            (
                "Someone made a mess of my text. Can I have yesterday's wording back?",
                "How do I undo last week's edits?",
            ),
        ),
    ),
    (
        Topic(
            "To change the address that invoices are emailed to, open Billing and edit Recipient.",
            (
                "Our bills should go to the new accountant. How do I arrange that?",
                "Can invoices be sent to someone else?",
            ),
        ),
        Topic(
            "To change the email address that you sign in with, open Profile and edit Login.",
            (
                "I want to log in with my new work email. How?",
                "My username is an old address. Can I replace it?",
            ),
        ),
    ),
    (
        Topic(
            "To export your contacts to a spreadsheet, open Contacts and choose Download.",
            (
                "How do I get my address book out as a file?",
                "Can I save a copy of all my contacts to my own disk?",
            ),
        ),
        Topic(
            "To import contacts from a spreadsheet, open Contacts and choose Upload.",
            (
                "I have 400 customers in a file. Must I type them all in?",
                "How do I bring in my old address book?",
            ),
        ),
    ),
    (
        Topic(
            "To silence notifications at set hours, open Alerts and choose Quiet time.",
            (
                "How do I stop being pinged every night?",
                "Can I have no alerts between six and nine each evening?",
            ),
        ),
        Topic(
            "To send an automatic reply while you are away, open Inbox and choose Absence.",
            (
                "How can people who write to me be told that I am on holiday?",
                "Where do I set an out-of-office note?",
            ),
        ),
    ),
    (
        Topic(
            "To remove a member from your workspace for good, open People and choose Remove.",
            (
                "A colleague has left the firm. How do I take them off?",
                "How do I end a contractor's membership?",
            ),
        ),
        Topic(
            "To let a member read but not edit, open People and choose Viewer.",
            (
                "Our intern should see things without changing them. How?",
                "How do I make a colleague read-only?",
            ),
        ),
    ),
)
PLANS = ("Team", "Business")
MENUS = (("top menu", "side bar"), ("admin page", "control panel"))


def help_article(rng: Random, level: Level) -> Example:
    pairs = [shuffled(rng, pair) for pair in rng.sample(PAIRS, 4)]
    (topic, neighbour), missing = pairs[0], unanswerable(rng)
    question, passages = rng.choice(topic.questions), []
    wanted = topic.article
    if level is Level.EASY:
        articles = [pair[0].article for pair in pairs[: 3 + missing]]
    elif level is Level.MEDIUM:
        articles = [each.article for pair in pairs for each in pair]
    else:
        limit, release = rng.choice((20, 25, 50)), rng.randint(4, 8)
        versions = (f"before {release}.9", f"{release}.9 and later")

        def scoped(each: Topic, plan: str, version: str) -> str:
            start = MENUS[PLANS.index(plan)][versions.index(version)]
            return f"For the {plan} plan, versions {version}. Start from the {start}. {each.article}"

        articles = [scoped(*each) for each in product((topic, neighbour, pairs[1][0]), PLANS, versions)]
        staff, guests, joined = limit + rng.randint(-8, 2), rng.randint(6, 12), rng.randint(2, 6)
        minors = (7, 8, 9, 10, 11)
        installed, back = rng.randint(1, 4), rng.random() < 0.6
        wanted = scoped(topic, PLANS[staff + joined > limit], versions[minors[installed - back] >= 9])
        passages = [
            f"Plans\nA workspace with up to {limit} members is on the Team plan, and one with more is "
            "moved to Business at once. Guests are not members.",
            f"Release history\nOldest first: {', '.join(f'{release}.{minor}' for minor in minors)}.",
        ]
        question = (
            f"We had {staff} members and {guests} guests until {joined} more members joined on Monday. We "
            f"installed {release}.{minors[installed]}"
            f"{', but have gone back to the release before it' if back else ' and have kept it'}. " + question
        )
    numbers = dict(zip(articles, codes(rng, "KB", len(articles)), strict=True))
    passages += [
        f"Article {number}\n{text}" for text, number in numbers.items() if not (missing and text == wanted)
    ]
    return from_passages(
        rng,
        level,
        passages,
        f'A customer writes: "{question}" Which article applies to this customer and answers the question?',
        "the article's code (KB-…)",
        None if missing else numbers[wanted],
        next(number for text, number in numbers.items() if text != wanted),
    )
