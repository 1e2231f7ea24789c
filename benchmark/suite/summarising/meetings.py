"""The decision and actions that stand at the end of a meeting."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import TEAMS, codes, companies, shuffled
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, spaced_days, writing

PROJECTS = ("office move", "new payroll system", "spring trade fair", "warehouse refit", "customer portal")
WORK = (
    *(("update", "risk register"), ("draft", "staff announcement"), ("review", "insurance cover")),
    *(("prepare", "training plan"), ("revise", "cost forecast"), ("write", "fallback plan")),
    *(("check", "supplier references"), ("compile", "equipment list"), ("circulate", "board paper")),
)
ASSIGNMENTS = (
    "Chair: {team}, can you {verb} the {thing} by {day}? That is {ref}.\n{team}: Yes, we can.",
    "{team}: We will {verb} the {thing}. Put us down for {day}.\nChair: Logged as {ref}.",
    "Chair: {ref} is to {verb} the {thing}, by {day}. Any takers?\n{team}: Leave it with us.",
)
ASIDES = (
    "Someone ought to look at the car park one day, though that is not for this meeting.",
    "Sorry, I lost the connection for a moment. Carry on.",
    "For what it is worth, the last project like this ran more smoothly than people remember.",
    "I did wonder about a staff survey, but I am not proposing one.",
)
# What is said later about an action.
SEQUELS = {
    "kept": "",
    "moved": "{team}: On reflection we need until {later} for the {thing}.\nChair: Agreed.",
    "dropped": "{other}: Head office is already doing the {thing}.\nChair: Then we strike that action.",
    "passed on": "{team}: We are short of people for the {thing}.\n{other}: We will take it over, same date.",
    "refused": "{team}: Could the {thing} wait until {later}?\nChair: No, too much depends on it.",
    "slipped": "{team}: We need exactly one week more for the {thing}.\nChair: If you must. Agreed.",
}


def meeting_actions(rng: Random, level: Level) -> Example:
    fates = shuffled(rng, (["kept"] * 2, ["kept", "kept", "moved", "dropped"], list(SEQUELS))[level])
    project, (chosen, rival), teams = rng.choice(PROJECTS), companies(rng, 2), shuffled(rng, TEAMS)
    first, later, actions, keep, omit = [], [], [], [chosen.split()[0]], []
    plans = zip(fates, shuffled(rng, WORK), codes(rng, "ACT", 6), spaced_days(rng, 6), teams, strict=False)
    for fate, (verb, thing), ref, day, team in plans:
        due, postponed = day_month(day), day_month(day + timedelta(7))
        names = {"team": team, "other": teams[-1], "verb": verb, "thing": thing, "ref": ref}
        first.append(rng.choice(ASSIGNMENTS).format(**names, day=due))
        later.append(SEQUELS[fate].format(**names, later=postponed))
        if fate == "dropped":
            omit.append(ref)
            continue
        final, stale = (postponed, due) if fate in ("moved", "slipped") else (due, postponed)
        actions.append(
            f"{ref}: {teams[-1] if fate == 'passed on' else team} to {verb} the {thing} by {final}."
        )
        keep += [ref, final]
        omit += [stale] if fate in ("moved", "slipped", "refused") else []
    reason = rng.choice(("can start sooner", "offer a fixed price", "have done this for us before"))
    debate = f"{teams[0]}: For the contractor I lean towards {rival}.\n{teams[1]}: But {chosen} {reason}."
    ruling = "Chair: That settles it. We go with the second of those." if level else f"Chair: {chosen} it is."
    asides = [f"{rng.choice(teams)}: {aside}" for aside in rng.sample(ASIDES, level + 1)]
    lines = [f"Transcript: {project} meeting", debate, ruling, *first, *shuffled(rng, later + asides)]
    return writing(
        material="\n".join(filter(None, lines)),
        ask="Summarise the meeting for someone who missed it: the decision, then each action as it stood at "
        "the end, with its reference, owner and due date. Leave out cancelled actions, and any date that was "
        "replaced or turned down.",
        words=(60, 80, 110)[level],
        keep=keep,
        omit=omit,
        points=[
            f"It says that {chosen} was chosen as the contractor.",
            f"It has these actions, with these owners and dates, and no others: {' '.join(actions)}",
        ],
        right="\n".join([f"{chosen} will be the contractor for the {project}.", *actions]),
        slip=(keep[-1], omit[-1] if omit else "next month"),
    )
