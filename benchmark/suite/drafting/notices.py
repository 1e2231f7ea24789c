"""A bad-tempered draft, to be made fit to send and brought up to date."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import TEAMS, codes, listed, paragraphs
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, dollars, spaced_days, writing

# What happens, what staff must do first, what they can claim for, and one more rule.
NOTICES = (
    (
        "the second floor closes for rewiring",
        "clear their desks",
        "home-working equipment",
        "plants must be taken home",
    ),
    (
        "the staff car park closes for resurfacing",
        "hand in their permits",
        "bus fares",
        "bicycles must use the rear gate",
    ),
    (
        "the old work phones stop working",
        "collect a new handset",
        "a protective case",
        "old chargers must be handed in",
    ),
    (
        "the new uniform becomes compulsory",
        "submit their sizes",
        "alterations",
        "name badges must be reordered",
    ),
    ("the canteen closes for a refit", "use up their meal credit", "lunches", "the fridges must be emptied"),
)
JIBES = (
    "Since nobody reads these emails, I will keep it simple.",
    "I cannot believe that I have to say this again.",
    "Apparently last month's notice was too hard to follow.",
)
BANNED = ("ASAP", "obviously", "kindly", "going forward", "be advised", "failure to")


def rewrite_notice(rng: Random, level: Level) -> Example:
    event, duty, expense, extra = rng.choice(NOTICES)
    owner, blamed = rng.choice(("Office Services", "Operations")), rng.choice(TEAMS)
    form, old_form = codes(rng, "FORM", 2)
    due, start = spaced_days(rng, 2)
    hard, warning = level is Level.HARD, rng.choice((10, 12, 13, 16))
    first_deadline, planned, delayed = map(day_month, (due, start, start + timedelta(7)))
    day = delayed if level else planned
    deadline = day_month(start + timedelta(7 - warning)) if hard else first_deadline
    allowance, rise = rng.randrange(60, 200, 20), rng.choice((20, 30, 50))
    ruling, granted = rng.choice(
        (("They can have the whole rise", rise), ("They can have half of that rise", rise // 2))
    )
    limit, dropped = dollars(allowance * (100 + granted * hard) // 100), hard and rng.random() < 0.5
    draft = (
        f"{rng.choice(JIBES)} Be advised that {event} on {planned}, which would have been sooner if {blamed} "
        f"had not lost the paperwork. Staff must obviously {duty} by {first_deadline}, and failure to do so "
        f"is not my problem. Going forward you can claim up to {dollars(allowance)} in all for {expense}, "
        f"so kindly use {old_form if level else form} and stop asking for everything ASAP. Also, {extra}."
    )
    timing = (
        f"exactly a week later. The deadline for staff is now {warning} days before that new date."
        if hard
        else f"on {delayed}. The deadline for staff stays as it is."
    )
    comments = [
        f"Director: The change itself now comes {timing}",
        f"Payroll: That form has been replaced by {form}.",
        f"Staff council: Can the allowance go up by {rise}%? And can we drop the very last rule?",
        f"Director: {ruling}, and {'yes' if dropped else 'no'} to the council's second question.",
    ][: 2 * level]
    facts = (
        f"On {day}, {event}. Staff should {duty} by {deadline}, and can claim up to {limit} for {expense} "
        "using "
        f"{form}." + ("" if dropped else f" In addition, {extra}.")
    )
    banned = rng.sample(BANNED, 2 + 2 * level)
    replaced = {planned: day, first_deadline: deadline, dollars(allowance): limit}
    stale = [old for old, new in replaced.items() if old != new] + [old_form]
    return writing(
        material=paragraphs(
            f"Draft notice to all staff:\n{draft}", "\n".join(["Comments:", *comments]) if level else ""
        ),
        ask=f"Rewrite the notice so that it is clear and courteous and blames nobody, and sign it {owner}. "
        "Keep every practical detail, giving each deadline as a date and the allowance in dollars. "
        + (
            "Apply what the comments settle, without mentioning the details that they replace. "
            if level
            else ""
        )
        + f"Our house style bans {listed([f'“{phrase}”' for phrase in banned])}.",
        words=100,
        keep=[day, deadline, limit, form],
        omit=[*banned, *stale],
        points=[
            f"It conveys all of this: {facts}",
            f"It does not say that {extra}." if dropped else "",
            f"It is courteous, with no sarcasm, and does not blame {blamed} or mention lost paperwork.",
        ],
        right=f"Dear colleagues,\n\n{facts} Thank you for your help.\n\n{owner}",
        slip=(form, old_form),
    )
