"""Release notes for customers, from the engineers' list of changes."""

from datetime import timedelta
from random import Random

from benchmark.suite.business import codes, paragraphs, shuffled, some_weekday, table
from benchmark.suite.example import Example, Level
from benchmark.suite.writing import day_month, writing

# As an engineer logs it, and what it means to a customer.
CHANGES = (
    ("Fix NPE in PDF export when invoice has no address", "Invoices without an address now export to PDF"),
    ("Add composite index; order search p95 down from 4 s to 1 s", "Searching for orders is faster"),
    ("Multi-select + batch endpoint for approving expenses", "You can approve several expenses at once"),
    ("Fix TZ offset bug: reminders fired an hour early", "Reminders no longer arrive an hour early"),
    ("Persist report filter state per user across logins", "Reports remember your filters"),
    ("Debounce submit btn; double click created dupe orders", "A double click no longer creates two orders"),
    ("Autosave quote drafts on blur", "Draft quotes are saved automatically"),
    ("Handle UTF-8 in contact import; accents were garbled", "Imported contacts keep their accents"),
    ("Add dark theme toggle to user prefs", "You can switch to a dark theme"),
    ("Allow XLSX as well as CSV in stock upload", "Stock can be uploaded from XLSX spreadsheets"),
)
CHORES = ("Move the build to new CI runners", "Refactor the test fixtures", "Rename internal logging fields")
RETIREMENTS = (
    ("the old mobile app", "install the new app"),
    ("sign-in by emailed link", "set a password"),
    ("the classic report builder", "move saved reports to the new builder"),
)
CODENAMES = ("Bluefinch", "Driftwood", "Larkspur", "Moonrake", "Thistledown")


def release_notes(rng: Random, level: Level) -> Example:
    fates = ["shipped", "shipped", "shipped", "held", "reverted", "enabled", "restored"][: (2, 4, 7)[level]]
    chore, *references = codes(rng, "CHG", 8)
    codename, (retired, remedy) = rng.choice(CODENAMES), rng.choice(RETIREMENTS)
    retirement = some_weekday(rng)
    planned, postponed = day_month(retirement), day_month(retirement + timedelta(weeks=rng.randint(2, 6)))
    rows, news, omit = [(chore, rng.choice(CHORES), "live; internal only")], {}, [chore, codename]
    chat, afterwards = [], []
    for fate, reference, (logged, meaning) in zip(fates, references, shuffled(rng, CHANGES), strict=False):
        rows.append((reference, logged, "switched off" if fate in ("held", "enabled") else "live"))
        if fate in ("reverted", "restored"):
            chat.append(f"Support: {reference} is causing errors, so it has been rolled back.")
        if fate in ("enabled", "restored"):
            afterwards.append(f"Engineering: {reference} has passed its checks and is now on for everyone.")
        if fate in ("held", "reverted"):
            omit.append(reference)
        else:
            news[reference] = f"{meaning} ({reference})."
    deadline = planned
    if level is Level.HARD:
        afterwards.append(f"Product: Customers need longer, so the retirement moves to {postponed}.")
        deadline, omit = postponed, [*omit, planned]
    version = f"{rng.randint(3, 9)}.{rng.randint(11, 39)}"
    warning = f"We will retire {retired} on {deadline}, so please {remedy} before then."
    return writing(
        material=paragraphs(
            f"Release {version} (internal name: {codename})",
            table(("Reference", "Change", "State"), shuffled(rng, rows)),
            f"We retire {retired} on {planned}. Its users must {remedy} before then." if level else "",
            "\n".join(
                ["Team chat since this list was made:", *shuffled(rng, chat), *shuffled(rng, afterwards)]
            )
            if chat
            else "",
        ),
        ask="Write the release notes for our customers, who are not technical. Give the version, then every "
        "change that is now live for them, in plain words and with its reference. "
        + ("End with what they must do, and by when. " if level else "")
        + "Say nothing of internal names, internal work, changes that are not live, or earlier plans.",
        words=(70, 120, 150)[level],
        keep=[version, *news, *([deadline] if level else [])],
        omit=omit,
        points=[
            f"It announces these changes and no other improvements: {' '.join(news.values())}",
            f"It conveys this: {warning}" if level else "",
            "It avoids engineers' shorthand, such as NPE, p95, TZ, debounce or endpoint.",
        ],
        right="\n".join([f"What is new in version {version}", *news.values(), warning if level else ""]),
        slip=(f"version {version}", f"version {version} ({codename})"),
    )
