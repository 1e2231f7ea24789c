"""The commonest complaints in a batch of customers' comments."""

from random import Random

from benchmark.suite.business import codes, companies, listed, paragraphs, shuffled, table
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import writing

# Five complaints on each topic, and then one piece of praise.
TOPICS = {
    "late delivery": (
        "Promised for Tuesday, turned up on Friday.",
        "We had fitters standing idle because the van was two days behind.",
        "Good products, when they finally get here.",
        "Next-day apparently means some time next week.",
        "The third order running to miss its slot.",
        "I had heard that deliveries run late, but ours came a day early.",
    ),
    "damaged goods": (
        "Two of the six screens were cracked when we opened the box.",
        "The cabinet had a dent the size of a fist.",
        "It came right on time, and in several pieces.",
        "A tin had burst and soaked everything else in the carton.",
        "The desktop was deeply scratched under its wrapping.",
        "Forty glass panels and not a chip on any of them.",
    ),
    "billing errors": (
        "We were charged twice for one order.",
        "Our agreed discount was missing from the invoice again.",
        "The bill includes three items that we neither ordered nor got.",
        "Friendly driver, but the tax on the invoice was added up wrongly.",
        "You keep invoicing us for a rental that ended in the spring.",
        "Our old supplier's invoices were a mess. Yours are always right.",
    ),
    "slow support": (
        "Fifty minutes on hold to ask one question.",
        "I emailed the help desk last week and am still waiting.",
        "The agent was lovely, once I got through on the fourth day.",
        "I was told to expect a call back within the hour. It took three days.",
        "The help chat left me at number 30 in the queue all afternoon.",
        "I braced myself for a long wait on the helpline, and they picked up at once.",
    ),
    "website faults": (
        "The basket empties itself whenever I go back a page.",
        "Search finds nothing, even with the exact product code.",
        "Fair prices, if only the checkout page would stop freezing.",
        "I get signed out every couple of minutes.",
        "The order button does nothing on my tablet.",
        "No complaints about the new site. Reordering takes seconds.",
    ),
    "stock shortages": (
        "Half of what we usually buy is marked as sold out.",
        "You have had no gloves in our size since the summer.",
        "We had to buy toner elsewhere because you had none.",
        "Nice showroom, empty shelves.",
        "We wanted fifty and you had only eight to sell us.",
        "Everyone else had run out, and you had plenty.",
    ),
}


def feedback_themes(rng: Random, level: Level) -> Example:
    counts, hard = ((3, 1), (4, 3, 2, 1), (4, 3, 2, 2, 1, 1))[level], level is Level.HARD
    topics, wanted = rng.sample(list(TOPICS), len(counts)), 2 if level else 1
    references = codes(rng, "FB", 24)
    rows, findings, keep = [], [], []
    for rank, (topic, count) in enumerate(zip(topics, counts, strict=True)):
        *complaints, praise = TOPICS[topic]
        # Staff comments would lift the third topic to the top.
        sources = ["customer"] * count + ["staff"] * (3 if hard and rank == 2 else 0)
        comments = [
            (references.pop(), *pair) for pair in zip(sources, shuffled(rng, complaints), strict=False)
        ]
        rows += [*comments, (references.pop(), "customer", praise)]
        if rank < wanted:
            cited = [reference for reference, _, _ in comments]
            keep += cited
            findings.append(f"{topic}, with {count} complaints ({listed(cited)})")
    omit = [reference for reference, _, _ in rows if reference not in keep]
    ranking = ", followed by ".join(findings)
    return writing(
        material=paragraphs(
            f"This week's comments about {companies(rng, 1)[0]}",
            table(("Reference", "From", "Comment"), shuffled(rng, rows)),
        ),
        ask=f"We file complaints under {listed(list(TOPICS))}. Write a short digest for the weekly meeting "
        f"on {'the two topics' if level else 'the one topic'} with the most complaints"
        f"{' from customers, ignoring staff' * hard}. Say how many there were and what people experienced, "
        "and cite the reference of each of those complaints. Cite no other references.",
        words=(60, 110, 110)[level],
        keep=keep,
        omit=omit,
        points=[
            f"It reports that the leading topic is {ranking}.",
            "It gives some idea of what those customers experienced, true to their comments.",
        ],
        right=f"The leading topic is {ranking}. Customers wrote: "
        + " ".join(f"“{comment}”" for reference, _, comment in rows if reference in (keep[0], keep[-1])),
        slip=(keep[-1], omit[0]),
    )
