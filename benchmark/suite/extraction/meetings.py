"""A meeting's transcript, in which actions are given out, handed over, put off and dropped."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from benchmark.suite.business import TEAMS, WEEKDAYS, codes, companies, full_date, shuffled, some_monday
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record

TOPICS = (
    *("the supplier survey", "the insurance renewal", "the office move plan", "the price list update"),
    *("the fire drill report", "the training budget", "the customer newsletter", "the archive clean-up"),
    *("the travel policy review", "the risk register", "the visitor guide", "the stock count"),
)
ASSIGNMENTS = (
    "Chair: Who can take {topic}?\n{other}: Not us, we are short-staffed.\n{owner}: We will, by {due}.",
    "Chair: Next is {topic}.\n{other}: I think {owner} know it best.\n{owner}: Fine. Expect it by {due}.",
    "{owner}: We will finish {topic} by {due}.\n{other}: Good. We did it last year, so ask if you get stuck.",
    "Chair: {other}, is {topic} yours?\n{other}: No longer.\n{owner}: It is ours now. You will have it by "
    "{due}.",
)


@dataclass
class Action:
    reference: str
    topic: str
    owner: str
    due: date


def deadline(rng: Random, today: date) -> tuple[str, date]:
    monday, weekday = today - timedelta(today.weekday()), rng.randrange(5)
    return rng.choice(
        [
            ("tomorrow", today + timedelta(1)),
            ("Friday of this week", monday + timedelta(4)),
            (f"{WEEKDAYS[weekday]} of next week", monday + timedelta(7 + weekday)),
            (f"{WEEKDAYS[weekday]} of the week after next", monday + timedelta(14 + weekday)),
            ("three weeks from today", today + timedelta(21)),
        ]
    )


def other_team(rng: Random, action: Action) -> str:
    return rng.choice([team for team in TEAMS if team != action.owner])


def revise(rng: Random, action: Action, anchor: Action) -> str:
    """Changes the action, or leaves it be, and returns what was said."""
    owner, topic, other = action.owner, action.topic, other_team(rng, action)
    match rng.randrange(5):
        case 0:
            action.owner = other
            return f"{other}: We could take {topic} over, with the same deadline.\n{owner}: Yes, please do."
        case 1:
            action.due += timedelta(7)
            return f"{owner}: On reflection, we need one more week for {topic}.\nChair: Agreed."
        case 2:
            action.due = anchor.due + timedelta(14)
            return (
                f"Chair: Change of plan: {topic} is now due two weeks after {anchor.topic} is due.\n"
                f"{owner}: Understood."
            )
        case 3 if action.owner != anchor.owner:
            action.owner = anchor.owner
            return f"Chair: Whoever has {anchor.topic} takes over {topic} too. The deadline stays."
    return f"{owner}: Could {other} take {topic}, or could we have another week?\nChair: No to both, sorry."


def meeting_actions(rng: Random, level: Level) -> Example:
    today, count = some_monday(rng) + timedelta(rng.randrange(3)), (1, 3, 6)[level]
    heading = f"{companies(rng, 1)[0]} operations meeting, {full_date(today)}"
    actions, talk = [], []
    for reference, topic in zip(codes(rng, "ACT", count), rng.sample(TOPICS, count), strict=True):
        spoken, due = deadline(rng, today)
        action = Action(reference, topic, rng.choice(TEAMS), due)
        actions.append(action)
        said = full_date(due) if level is Level.EASY else spoken
        other = other_team(rng, action)
        talk.append(rng.choice(ASSIGNMENTS).format(topic=topic, owner=action.owner, other=other, due=said))
    if level is Level.EASY:
        fields = {
            "owner": Field("the name of the team that will do it, in one word", action.owner),
            "due": Field("the deadline, as YYYY-MM-DD", str(action.due)),
        }
        return record("\n".join([heading, *talk]), "Extract the agreed action.", fields, owner=other)

    def entries() -> list[dict[str, str]]:
        return [{"ref": each.reference, "owner": each.owner, "due": str(each.due)} for each in actions]

    agenda = "Agenda: " + "; ".join(f"{each.reference}, {each.topic}" for each in shuffled(rng, actions))
    # The anchor never changes, so that nothing which is tied to it has two readings.
    anchor, dropped, *others = shuffled(rng, actions)
    revised = others + rng.sample(others, 2) if level is Level.HARD else others
    talk += [revise(rng, each, anchor) for each in revised]
    with_dropped = entries()
    actions.remove(dropped)
    talk.insert(
        rng.randint(count, len(talk)),
        f"Chair: I have just heard that head office no longer wants {dropped.topic}, so nobody need do it.",
    )
    meaning = (
        'a list with one object for each action that still stands: "ref" (its agenda code, with the prefix), '
        '"owner" (the team\'s name, in one word) and "due" (YYYY-MM-DD)'
    )
    return record(
        "\n".join([heading, agenda, "", *talk]),
        "Extract the actions as they stand at the end of the meeting. Weeks begin on Monday.",
        {"actions": Field(meaning, entries())},
        actions=with_dropped,
    )
