"""An annual report, whose notes change what its tables seem to say."""

from decimal import ROUND_HALF_UP, Decimal
from itertools import product
from random import Random

from benchmark.suite.business import companies, table
from benchmark.suite.example import Example, Level
from benchmark.suite.questions import from_passages, unanswerable

DIVISIONS = ("Retail", "Wholesale", "Services", "Rentals", "Online", "Export")
FIGURES = (
    ("People\nThe company ended the year with {} employees.", "How many people worked for the company?"),
    ("Estate\nWe now trade from {} shops.", "How many stores does the company have?"),
    ("Fleet\nOur deliveries are made by {} vans.", "How many delivery vehicles are there?"),
    ("Sourcing\nWe bought from {} suppliers during the year.", "How many firms did the company buy from?"),
    ("Training\nWe took on {} apprentices.", "How many apprentices were hired?"),
)


def annual_report(rng: Random, level: Level) -> Example:
    year, missing = rng.randint(2022, 2025), unanswerable(rng)
    report = f"{companies(rng, 1)[0]} annual report {year}"
    figures = list(zip(rng.sample(FIGURES, 4), rng.sample(range(20, 400), 4), strict=True))
    passages = [f"{report}, {text.format(count)}" for (text, _), count in figures]
    if level is Level.EASY:
        (_, question), count = figures[0]
        shown = passages[1:] if missing else passages[:3]
        return from_passages(
            rng, level, shown, question, "the number", None if missing else count, figures[1][1]
        )

    divisions, years = rng.sample(DIVISIONS, 4), (year, year - 1, year - 2)
    division, other = rng.sample(divisions, 2)
    sizes = {name: rng.randint(30, 80) * 100 for name in divisions}
    revenue = {
        (name, at): sizes[name] - (year - at) * 600 + rng.randint(0, 25) * 10
        for name, at in product(divisions, years)
    }

    def by_division(title: str, amounts: dict[tuple[str, int], int], shown: tuple[int, ...]) -> str:
        rows = [(name, *(f"{amounts[name, at]:,}" for at in shown)) for name in divisions]
        return f"{report}, {title} (thousands of dollars)\n" + table(("Division", *map(str, shown)), rows)

    at, moved = rng.choice(years[:2]), rng.randint(5, 25) * 10
    giver, taker = rng.sample((division, other), 2)
    passages = [
        passages[0],
        by_division("Revenue", revenue, years),
        f"{report}, Correction\nThe revenue table counts ${moved * 1000:,} of {at} sales under {giver} that "
        f"belong to {taker}. No other table is affected.",
    ]
    printed = revenue[division, at]
    corrected = printed + (moved if division == taker else -moved)
    if level is Level.MEDIUM:
        base = year - 3 if missing else at - 1
        question = (
            f"After any correction, by how many dollars did {division} revenue rise from {base} to {at}?"
        )
        earlier = revenue[division, at - 1]
        right, wrong = None if missing else (corrected - earlier) * 1000, (printed - earlier) * 1000
        return from_passages(rng, level, passages, question, "the number of dollars, in full", right, wrong)

    profit = {key: amount * rng.randint(10, 22) // 100 for key, amount in revenue.items()}
    charge, gain, elsewhere = (rng.randint(4, 20) * 10 for _ in range(3))
    gain_year = rng.choice(years[:2])
    passages += [
        by_division("Operating profit", profit, years[:2]),
        f"{report}, One-off items\nOperating profit is shown after these items, none of which is in "
        f"revenue. In {at}, {division} bore ${charge * 1000:,} of closure costs, and {other} paid a fine of "
        f"${elsewhere * 1000:,}. {division} gained ${gain / 1000:g} million by selling a building in "
        f"{gain_year}.",
        f"{report}, Glossary\nUnderlying margin is operating profit without one-off gains and costs, as a "
        "percentage of corrected revenue.",
    ]
    underlying = profit[division, at] + charge - gain * (gain_year == at)
    margin = (Decimal(100 * underlying) / corrected).quantize(Decimal("0.1"), ROUND_HALF_UP)
    question = f"What was the underlying margin of {division} in {year - 2 if missing else at}?"
    form = "the percentage, rounded to one decimal place"
    return from_passages(rng, level, passages, question, form, None if missing else margin, margin - 1)
