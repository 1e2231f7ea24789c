"""A committee's minutes, over which grants to one project are to be added up."""

from collections import Counter
from datetime import timedelta
from itertools import product
from random import Random
from typing import NamedTuple

from benchmark.suite.business import CITIES, TEAMS, companies, long_date, paragraphs, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.long_context.length import entry_count
from benchmark.suite.questions import short_answer

WORKS = ("office refit", "warehouse extension", "network upgrade", "showroom launch")
NEEDS = ("a survey", "temporary staff", "materials", "outside advice", "equipment hire", "insurance")
REQUESTS = (
    "{team} asked for ${amount:,} for the {project}, to pay for {need}.",
    "The {project} needs {need}, for which {team} sought ${amount:,}.",
    "A paper from {team} proposed spending ${amount:,} on {need} for the {project}.",
)
DISCUSSIONS = (
    "Members asked whether the work could wait until next year.",
    "The treasurer noted that three quotations had been obtained.",
    "There was a long discussion of the effect on other work.",
    "The chair regretted that the papers had been sent out late.",
)
APPROVALS = ("The request was approved in full.", "Despite objections, the whole sum was granted.")
REFUSALS = ("The request was refused.", "Though there was sympathy for it, no money was granted.")
ITEMS_PER_MEETING = 6


class Grant(NamedTuple):
    project: str
    amount: int


def decide(rng: Random, level: Level, amount: int) -> tuple[str, int]:
    part = rng.randrange(500, amount, 100)
    options = [(rng.choice(APPROVALS), amount), (rng.choice(APPROVALS), amount), (rng.choice(REFUSALS), 0)]
    if level is not Level.EASY:
        options.append((f"The committee granted only ${part:,}.", part))
    return rng.choice(options)


def approved_spend(rng: Random, level: Level) -> Example:
    count, start = entry_count(rng, level, (54, 56, 52)[level]), some_weekday(rng)
    places = rng.sample(list(product(CITIES, WORKS)), count // (3, 6, 7)[level])
    projects = [f"{city} {work}" for city, work in places]
    revisable: dict[str, Grant] = {}
    totals, revisions, grants = Counter[str](), Counter[str](), Counter[str]()
    lines = []
    for place in range(count):
        meeting, item = divmod(place, ITEMS_PER_MEETING)
        number = f"{meeting + 1}.{item + 1}"
        if not item:
            lines.append(f"\nMeeting {meeting + 1}, {long_date(start + timedelta(weeks=meeting))}")
        if level is Level.HARD and place > 30 and rng.random() < 0.2:
            earlier = rng.choice(list(revisable)[:-ITEMS_PER_MEETING])
            project, amount = revisable.pop(earlier)
            revised = rng.choice((0, amount + rng.randrange(200, 2000, 100)))
            change = f"raised to ${revised:,}" if revised else "cancelled in full"
            lines.append(f"{number} On review, the sum granted under item {earlier} was {change}.")
            totals[project] += revised - amount
            revisions[project] += 1
            continue
        project, asked = rng.choice(projects), rng.randrange(1000, 9000, 100)
        request = rng.choice(REQUESTS).format(
            team=rng.choice(TEAMS), amount=asked, project=project, need=rng.choice(NEEDS)
        )
        decision, amount = decide(rng, level, asked)
        lines.append(f"{number} {request} {rng.choice(DISCUSSIONS)} {decision}")
        if amount:
            revisable[number] = Grant(project, amount)
            totals[project] += amount
            grants[project] += 1
    project = min(
        grants, key=lambda each: abs(grants[each] - (2, 4, 6)[level]) + abs(revisions[each] - level)
    )
    material = paragraphs(
        f"{companies(rng, 1)[0]}: minutes of the spending committee", "\n".join(lines).strip()
    )
    question = f"After all these meetings, what total stands granted to the {project}?"
    return short_answer(
        level, material, question, "the number of dollars", totals[project], totals[project] + 500
    )
