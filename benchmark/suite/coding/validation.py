"""Checks on the fields of a form."""

import re
from datetime import date
from random import Random

from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem
from benchmark.suite.example import Example, Level

FORMS = (("purchase order", "PO"), ("hire request", "HR"), ("stock transfer", "ST"), ("work order", "WO"))
DATES = ("2026-02-29", "2028-02-29", "2026-04-31", "2026-3-09", "20260309", "2026-13-01", "09/03/2026")


def errors(
    form: dict[str, str],
    reference: str = "",
    most: int = 0,
    domain: str = "",
    weights: tuple[int, ...] = (),
    dated: bool = False,
    longest: int = 0,
    centres: int = 0,
) -> list[str]:
    def day(text: str) -> date | None:
        try:
            return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
        except ValueError:
            return None

    failed = {}
    if reference:
        failed["reference"] = not re.fullmatch(reference, form.get("reference", ""))
    if most:
        failed["quantity"] = not (form.get("quantity", "").isdigit() and 1 <= int(form["quantity"]) <= most)
    if domain:
        user, _, host = form.get("email", "").partition("@")
        failed["email"] = not user or " " in user or host.lower() != domain
    if weights:
        digits = [int(each) if each.isdigit() else -1 for each in form.get("account", "").replace(" ", "")]
        weighted = sum(digit * weights[at % len(weights)] for at, digit in enumerate(digits[-2::-1]))
        failed["account"] = len(digits) != 8 or -1 in digits or (weighted + digits[-1]) % 10 != 0
    if dated:
        start, end = day(form.get("start", "")), day(form.get("end", ""))
        failed["start"], failed["end"] = start is None, end is None
        failed["period"] = start is not None and end is not None and not 0 <= (end - start).days < longest
    if centres:
        parts = [part.split(":") for part in form.get("split", "").split(",")]
        formed = all(re.fullmatch(r"[A-Z]+:[1-9]\d*", ":".join(part)) for part in parts)
        distinct = len({part[0] for part in parts}) == len(parts) <= centres
        failed["split"] = not (formed and distinct and sum(int(part[1]) for part in parts) == 100)
    return sorted([code for code in failed if failed[code]])


def validate_form(rng: Random, level: Level) -> Example:
    form, prefix = rng.choice(FORMS)
    length, most, longest = rng.randint(4, 6), rng.choice((50, 250, 999)), rng.choice((7, 14, 21))
    weights, centres = rng.choice(((3, 1), (7, 3, 1), (2, 5, 3))), rng.randint(2, 3)
    domain = f"{rng.choice(('buying', 'ops', 'stores'))}.example.com"
    number, body = "483917"[:length], rng.randrange(10**6, 10**7)
    rules = drawn(
        rng,
        level,
        (2, 4, 5),
        Rule(
            f"'reference': `reference` must be '{prefix}-', in capitals, and then exactly {length} digits.",
            {"reference": rf"{prefix}-\d{{{length}}}"},
            Level.EASY,
        ),
        Rule(
            f"'quantity': `quantity` must be digits only, with a value from 1 to {most} inclusive.",
            {"most": most},
            Level.EASY,
        ),
        Rule(
            "'email': `email` must have exactly one @. The part before it must not be empty or hold a space, "
            f"and the part after it must be {domain}, in any mix of upper and lower case.",
            {"domain": domain},
            Level.EASY,
        ),
        Rule(
            "'account': without its spaces, `account` must be exactly 8 digits, the last being a check "
            f"digit. Multiply the other seven by {', '.join(map(str, weights))}, repeating, from the seventh "
            "digit leftwards. The products and the check digit must add up to a multiple of 10.",
            {"weights": weights},
            Level.MEDIUM,
        ),
        Rule(
            "'start' and 'end': each of `start` and `end` must be a real date, written as YYYY-MM-DD with "
            "all ten characters. 'period', checked only if both are valid: the end must not be before the "
            f"start, and the period must last at most {longest} days, counting its first and last.",
            {"dated": True, "longest": longest},
            Level.MEDIUM,
            [{"longest": longest + 1}, {"longest": longest - 1}],
        ),
        Rule(
            f"'split': `split` must be 1 to {centres} items joined by commas, without spaces. An item is a "
            "cost centre of one or more capitals A to Z, a colon and a whole percentage above 0, as in "
            "'OPS:60'. No cost centre may repeat, and the percentages must add up to 100.",
            {"centres": centres},
            Level.HARD,
        ),
    )
    values = {
        "reference": (f"{prefix}-{number}", f"{prefix}-{number}0", f"{prefix.lower()}-{number}", number),
        "quantity": ("1", str(most), str(most + 1), "0", "-4", "2.5", " 7", "+3", ""),
        "email": (
            *(start + domain for start in ("desk@", "@", "a@b@", "a b@", "desk@old.", "desk.")),
            f"Desk@{domain.upper()}",
        ),
        "account": (*(f"{body // 1000} {body % 1000:03}{last}" for last in range(10)), str(body), f"{body}X"),
        "start": ("2026-03-01", "2026-03-01", "2026-03-01", *DATES[:3]),
        "end": (*(f"2026-03-{day:02}" for day in (1, longest, longest + 1)), "2026-02-28", *DATES[3:]),
        "split": (
            *("OPS:100", "OPS:60,IT:40", "OPS:50,IT:30,HR:20", "A:25,B:25,C:25,D:25", "OPS:50,OPS:50"),
            *("OPS:60,IT:30", "OPS:100,IT:0", "OPS:60, IT:40", "ops:100", "OPS:100,", "OPS:50:50", "OPS"),
        ),
    }
    fields = {name: each for name, each in values.items() if any(f"`{name}`" in rule.text for rule in rules)}
    usual = {name: each[0] for name, each in fields.items()}

    def draw() -> Arguments:
        return ({name: rng.choice(each) for name, each in fields.items()},)

    return problem(
        rng,
        name="form_errors",
        brief=f"Write `form_errors(form)` to check a {form} before it is saved. `form` is a dict of strings, "
        "exactly as typed, and a missing field counts as an empty one. Return the codes of the checks that "
        "fail, as a list in alphabetical order. The codes and their checks are:",
        rules=rules,
        solve=errors,
        draw=draw,
        edges=[({},), *((usual | {name: value},) for name, each in fields.items() for value in each)],
    )
