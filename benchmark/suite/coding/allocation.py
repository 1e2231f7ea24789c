"""Sharing out an amount so that no cent is lost."""

from random import Random

from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem, settings_of
from benchmark.suite.example import Example, Level

BILLS = (
    ("the office rent", "department", "headcount", ("sales", "legal", "finance", "support", "design")),
    ("a hosting bill", "team", "number of servers", ("search", "billing", "mobile", "data", "web")),
    ("a freight charge", "depot", "number of pallets", ("north", "harbour", "east", "airport", "west")),
)
LEFTOVERS = {
    "largest": "all go to the one with the greatest weight",
    "weights": "go one each to those with the greatest weights",
    "fractions": "go one each to those who lost the largest fractions of a cent in rounding",
}


def shares(
    total: int,
    weights: dict[str, int],
    leftover: str,
    credits: bool = False,
    evenly: bool = False,
    fee: int = 0,
    cap: int = 0,
    sparse: bool = False,
) -> dict[str, int]:
    sign = -1 if credits and total < 0 else 1
    left = sign * total
    if evenly and not any(weights.values()):
        weights = dict.fromkeys(weights, 1)
    fixed = fee if left >= fee * len(weights) else 0
    left -= fixed * len(weights)
    result = dict.fromkeys(weights, fixed)
    sharing = sorted([name for name in weights if weights[name]])
    while sharing:
        whole = sum(weights[name] for name in sharing)
        over = [name for name in sharing if cap and left * weights[name] > cap * whole]
        if not over:
            break
        for name in over:
            result[name] += cap
            left -= cap
            sharing.remove(name)
    exact = {name: divmod(left * weights[name], whole) for name in sharing}
    sharing.sort(key=lambda name: -(exact[name][1] if leftover == "fractions" else weights[name]))
    spare = left - sum(exact[name][0] for name in sharing)
    for place, name in enumerate(sharing):
        extra = (spare if place == 0 else 0) if leftover == "largest" else int(place < spare)
        result[name] += exact[name][0] + extra
    return {name: sign * cents for name, cents in result.items() if cents or not sparse}


def split_cost(rng: Random, level: Level) -> Example:
    bill, payer, measure, names = rng.choice(BILLS)
    leftover = "fractions" if level is Level.HARD else rng.choice(list(LEFTOVERS))
    fee, cap = rng.randrange(100, 600, 50), rng.randrange(20000, 45000, 5000)
    capping = Rule(
        f"No proportional share may exceed {cap} cents. Everyone whose exact, unrounded share would exceed "
        f"it gets {cap} as that share and drops out, and what remains is shared afresh among the others, as "
        "many times as needed. If nobody with a positive weight is left, the remainder is not allocated.",
        {"cap": cap},
        misreadings=[{"cap": 0}],
    )
    rules = drawn(
        rng,
        level,
        (1, 3, 3),
        Rule(
            "A negative total is a credit: split its absolute value by these rules, then negate each result.",
            {"credits": True},
            Level.EASY,
        ),
        Rule("If every weight is 0, treat them all as 1.", {"evenly": True}, Level.EASY),
        Rule(
            f"Every {payer}, whatever its weight, first takes a fixed {fee} cents of the amount, on top of "
            "its proportional share. Skip this step if the amount cannot cover that for all of them.",
            {"fee": fee},
            Level.MEDIUM,
        ),
        Rule("Share the amount still to be allocated in proportion to the weights."),
        *([capping] if level is Level.HARD else []),
        Rule(
            f"Round the shares down to whole cents. Among those still sharing, the cents left over "
            f"{LEFTOVERS[leftover]}. A tie goes to the name that comes first in the alphabet.",
            {"leftover": leftover},
            misreadings=[{"leftover": other} for other in LEFTOVERS if other != leftover],
        ),
        Rule(f"Leave out of the result any {payer} whose amount is 0.", {"sparse": True}, Level.EASY),
    )
    settings = settings_of(rules)

    def draw() -> Arguments:
        weights = {name: rng.choice((0, 1, 3, 3, 7, 12)) for name in rng.sample(names, rng.randint(3, 5))}
        if "evenly" in settings and rng.random() < 0.15:
            weights = dict.fromkeys(weights, 0)
        elif not any(weights.values()):
            return draw()
        total = rng.randrange(1, rng.choice((900, 60000, 120000, 120000)))
        return -total if "credits" in settings and rng.random() < 0.3 else total, weights

    return problem(
        rng,
        name="split_cost",
        brief=f"Write `split_cost(total_cents, weights)` to divide {bill}. `weights` is a dict from the name "
        f"of each {payer} to its {measure}, an int of 0 or more, and is never empty. Return a dict from each "
        "name to its amount in whole cents.",
        rules=rules,
        solve=shares,
        draw=draw,
        edges=[(total, dict.fromkeys(names[:3], 2)) for total in (0, 101, 3 * fee, 200000)],
    )
