"""Code that does not do what its docstring says."""

from random import Random

from benchmark.suite.coding import programs
from benchmark.suite.coding.problem import SANDBOX, Arguments, Function, asserts, block, call, source
from benchmark.suite.example import Example, Level

# Each bug is a piece of the correct source, and what stands in its place.
BUGS: dict[Function, list[tuple[str, str]]] = {
    programs.usage_charge: [
        ("max(units - included, 0)", "units - included"),
        ("in sorted(tiers)", "in tiers"),
        ("max(min(billable, limit) - lower, 0)", "(min(billable, limit) - lower)"),
        ("lower = limit", "lower += limit"),
        ("max(billable - lower, 0)", "max(units - lower, 0)"),
        ("(tenths + 9) // 10", "tenths // 10 + 1"),
        ("if billable else", "if units else"),
    ],
    programs.aged_debt: [
        ("paid -= sum", "paid += sum"),
        ("sorted(invoices)", "sorted(invoices, key=lambda invoice: invoice[1])"),
        ("continue", "break"),
        ("paid -= settled", "paid -= cents"),
        ("(late + 29) // 30", "late // 30 + 1"),
        ("0 if late <= 0 else", "0 if late <= 1 else"),
        ("buckets[bucket] +=", "buckets[bucket] ="),
    ],
    programs.renewal_dates: [
        ("(month + months - 1) // 12", "(month + months) // 13"),
        (" and (year % 100 != 0 or year % 400 == 0)", " and year % 100 != 0"),
        ("31, 31, 30, 31, 30, 31]", "31, 30, 31, 30, 31, 31]"),
        ("billed = min", "billed = day = min"),
        ("{billed:02}", "{billed}"),
        ("renewal > until", "renewal >= until"),
    ],
    programs.weekly_pay: [
        ("(end - start) % 1440", "abs(end - start)"),
        ("minutes > 360", "minutes >= 360"),
        ("minutes -= 30", "minutes -= minutes // 360 * 30"),
        ("overtime += max(minutes", "overtime = max(minutes"),
        ("max(regular - 2400, 0)", "max(regular + overtime - 2400, 0)"),
        ("    regular = min(regular, 2400)\n", ""),
        ("rate + 60) // 120", "rate) // 120"),
    ],
}
REPORTS = (
    "Finance has had to correct results from this function by hand.",
    "An audit found that this function sometimes gives the wrong result.",
    "This function was rewritten last week, and complaints have come in since.",
    "This function disagrees with the spreadsheet that it replaced.",
)


def inputs(rng: Random, program: Function) -> list[Arguments]:
    """An everyday case, which is shown, and then those that bring out each bug."""
    number = rng.randrange(1210, 2990, 20)
    if program is programs.usage_charge:
        tiers = [(500, 25), (100, 40), (2000, 12)]
        amounts = (number, 0, 30, 50, 51, 150, 151, 550, 553, 1000, 2050, 2051, 5000)
        return [(units, 50, tiers, 200) for units in amounts]
    if program is programs.aged_debt:
        dues = ("06-30", "04-30", "07-15", "05-31", "06-29", "05-01", "05-30", "03-02")
        invoices = [(f"2026-{due}", number + 100 * at) for at, due in enumerate(dues)]
        ledgers = [invoices[:3], invoices, [*invoices, ("2026-05-10", -700)], []]
        return [(ledger, paid, "2026-06-30") for ledger in ledgers for paid in (500, 0, 3 * number, 90000)]
    if program is programs.renewal_dates:
        return [
            (f"2026-{rng.randint(1, 9):02}-{rng.randint(10, 28)}", rng.choice((3, 4, 6)), "2027-06-30"),
            ("2027-10-31", 1, "2028-12-31"),
            ("2026-03-05", 12, "2029-03-05"),
            ("2025-01-15", 24, "2031-01-14"),
            ("2025-07-15", 18, "2031-01-14"),
            ("1999-11-30", 3, "2000-09-01"),
            ("2099-12-31", 2, "2100-05-01"),
            ("2026-05-20", 1, "2026-06-19"),
        ]
    day, long, night = ("09:00", "17:30"), ("06:00", "19:10"), ("22:00", "05:45")
    weeks = [[day, night], [], [("08:00", "14:00")], [long, day], [day] * 6, [long] * 5, [night, long] * 3]
    return [*((week, number) for week in weeks), ([("10:00", "10:03")], 1210)]


def fix_bugs(rng: Random, level: Level) -> Example:
    program = rng.choice(list(BUGS))
    bugs = rng.sample(BUGS[program], (1, 2, 4)[level])
    cases = [(arguments, program(*arguments)) for arguments in inputs(rng, program)]
    shown, result = cases[0]

    def with_bugs(chosen: list[tuple[str, str]]) -> str:
        code = source(program)
        for correct, broken in chosen:
            code = code.replace(correct, broken)
        return block(f"from datetime import date\n\n\n{code}" if "date." in code else code)

    count = ("There is one mistake.", "There are two mistakes.", "There are several mistakes.")[level]
    return Example(
        material=with_bugs(bugs),
        instruction=f"{rng.choice(REPORTS)} Its docstring is right, so fix the code to match. {count} For "
        f"example, `{call(program.__name__, shown)}` should return `{result!r}`.\n\n{SANDBOX}",
        check=asserts(program.__name__, cases),
        right=with_bugs([]),
        wrong=with_bugs(bugs[:1]),
    )
