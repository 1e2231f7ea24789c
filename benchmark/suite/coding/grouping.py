"""Reports that filter, group and rank records."""

from random import Random
from typing import Any

from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem, settings_of
from benchmark.suite.example import Example, Level

GROUPS = {
    "region": ("north", "south", "east", "west", "central"),
    "channel": ("web", "phone", "retail", "trade", "export"),
    "product": ("desks", "chairs", "lamps", "shelves", "screens"),
    "branch": ("harbour", "airport", "market", "station", "campus"),
}


def totals(
    entries: list[dict[str, Any]],
    key: str,
    ranked: bool,
    revised: bool = False,
    ignored: str = "",
    tidied: bool = False,
    refunds: bool = False,
    least: int | None = None,
    top: int = 0,
) -> list[tuple[str, int]]:
    if revised:
        latest = {entry["id"]: entry for entry in sorted(entries, key=lambda entry: entry["revision"])}
        entries = list(latest.values())
    sums: dict[str, int] = {}
    for entry in entries:
        if entry["status"] != ignored:
            group = ((entry[key] or "").strip().lower() or "unknown") if tidied else entry[key] or ""
            sign = -1 if refunds and entry["status"] == "refund" else 1
            sums[group] = sums.get(group, 0) + sign * entry["cents"]
    rows = [row for row in sorted(sums.items()) if least is None or row[1] >= least]
    if ranked:
        rows.sort(key=lambda row: -row[1])
    if top and len(rows) > top:
        bar = sorted([total for _, total in rows])[-top]
        rest = [total for _, total in rows if total < bar]
        rows = [row for row in rows if row[1] >= bar] + ([("other", sum(rest))] if rest else [])
    return rows


def group_records(rng: Random, level: Level) -> Example:
    key, groups = rng.choice(list(GROUPS.items()))
    ignored, ranked = rng.choice(("void", "draft", "test")), rng.random() < 0.6
    least, top = rng.choice((1000, 1500, 2000)), rng.randint(2, 3)
    order = "by total, highest first, and equal totals by name" if ranked else "by name"
    rules = drawn(
        rng,
        level,
        (1, 3, 5),
        Rule(
            "Entries also have an `id` and a `revision` number. Of those that share an `id`, only the one "
            "with the highest revision exists; if several have it, the last of them in the list.",
            {"revised": True},
            Level.MEDIUM,
        ),
        Rule(f"Leave out entries whose status is {ignored!r}.", {"ignored": ignored}, Level.EASY),
        Rule(
            f"`{key}` was typed by hand: strip it and put it in lower case. If it is None or blank, use "
            "'unknown'.",
            {"tidied": True},
            Level.EASY,
        ),
        Rule("An entry whose status is 'refund' counts as a negative amount.", {"refunds": True}, Level.EASY),
        Rule(f"Add up `cents` for each `{key}` that has entries.", {"key": key}),
        Rule(
            f"Drop any {key} whose total is below {least}.",
            {"least": least},
            Level.EASY,
            [{"least": least + 1}],
        ),
        Rule(
            f"Sort the rows {order}, from A to Z.", {"ranked": ranked}, misreadings=[{"ranked": not ranked}]
        ),
        Rule(
            f"Keep only the {top} rows with the highest totals and any row that ties with one of them, still "
            "in that order. If this step removes any rows, end the list with one row, 'other', that holds "
            "their sum.",
            {"top": top},
            Level.MEDIUM,
        ),
    )
    settings = settings_of(rules)
    names: list[str | None] = [*groups]
    if "tidied" in settings:
        names += [groups[0].upper(), f" {groups[1].title()} ", rng.choice((None, " "))]
    statuses = ["paid"] * 4 + [ignored] * ("ignored" in settings) + ["refund"] * ("refunds" in settings)

    def entry() -> dict[str, Any]:
        history = {"id": rng.randint(1, 9), "revision": rng.randint(1, 2)} if "revised" in settings else {}
        cents = rng.choice((500, 1000, 1500, 2000, 2000, 4500))
        return history | {key: rng.choice(names), "status": rng.choice(statuses), "cents": cents}

    def draw() -> Arguments:
        return ([entry() for _ in range(rng.choice((3, 6, 9)))],)

    return problem(
        rng,
        name=f"sales_by_{key}",
        brief=f"Write `sales_by_{key}(entries)` for our monthly report. Each entry is a dict with `{key}`, "
        "`status` and `cents`, a positive int. Return a list of `(name, total)` tuples, by taking these "
        "steps in order:",
        rules=rules,
        solve=totals,
        draw=draw,
        edges=[([],)],
    )
