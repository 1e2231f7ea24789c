"""A line of an export, with separators, quoting and typed values."""

import re
from random import Random
from typing import Any

from benchmark.suite.coding.problem import Arguments, Rule, drawn, problem, settings_of
from benchmark.suite.example import Example, Level

SYSTEMS = ("warehouse scanner", "till system", "courier portal", "purchasing system", "weighbridge")
# Written with ";" and "=", and filed under the setting that gives them a meaning.
FIELDS = {
    "separator": (
        *("sku=AB-12", "sku=ZK-7", " site = North Dock ", "site=Yard", "link=track?id=7", "memo=", "", " "),
        *("fragile", "Site=Annex", "qty=12", "bay=007"),
    ),
    "lower": ("SKU=Qx-4", "Carrier=Own Van"),
    "integers": ("qty=0", "adjust=-3", "qty= 40", "size=4x2", "weight=2.5", "adjust=-"),
    "money": ("price=19.99", "price=4.5", "price=120", "price=0.29", "price=1.234", "price=tbc"),
    "quotes": ('memo="keep dry; this way up"', 'qty="12"', 'memo= " 6"" pipe " ', 'memo=""', 'memo="a; b'),
    "comments": ("sku=MN-3 # checked; qty=9", 'memo="gate #4"', "# qty=1"),
    "nested": ("ship.city=Easton", "ship.dock.door=4", "ship.dock.side=left", "bill.city=Weston"),
}


def record(
    line: str,
    separator: str,
    equals: str,
    strict: bool,
    first_wins: bool,
    lower: bool = False,
    integers: bool = False,
    money: bool = False,
    quotes: bool = False,
    comments: bool = False,
    nested: bool = False,
) -> dict[str, Any] | None:
    fields, inside = [""], False
    for character in line:
        inside = inside != (quotes and character == '"')
        if comments and character == "#" and not inside:
            break
        if character == separator and not inside:
            fields.append("")
        else:
            fields[-1] += character
    if inside or (strict and any(field.strip() and equals not in field for field in fields)):
        return None
    result: dict[str, Any] = {}
    for key, text in [field.split(equals, 1) for field in fields if equals in field]:
        key, text = key.strip().lower() if lower else key.strip(), text.strip()
        value: Any = text
        if quotes and text.startswith('"'):
            value = text[1:-1].replace('""', '"')
        elif money and key == "price":
            whole, _, fraction = text.partition(".")
            value = int(whole + fraction.ljust(2, "0")) if re.fullmatch(r"\d+(\.\d\d?)?", text) else None
        elif integers and re.fullmatch(r"0|-?[1-9]\d*", text):
            value = int(text)
        path, place = key.split(".") if nested else [key], result
        for part in path[:-1]:
            place = place.setdefault(part, {})
        if not (first_wins and path[-1] in place):
            place[path[-1]] = value
    return result


def parse_format(rng: Random, level: Level) -> Example:
    separator, equals = rng.choice(";|,"), rng.choice("=:")
    strict, first_wins = rng.random() < 0.5, rng.random() < 0.5
    quoting = Rule(
        f"A value may be wrapped in double quotes, which are removed. Inside them, spaces are kept, "
        f"`{separator}` is ordinary text, and two quotes in a row stand for one. A quoted value always stays "
        "a string. Quotes occur nowhere else. If one is never closed, return None.",
        {"quotes": True},
        Level.MEDIUM,
    )
    rules = drawn(
        rng,
        level,
        (1, 3, 5),
        Rule(
            f"Fields are separated by `{separator}`. Skip those that are empty or only spaces.",
            {"separator": separator},
        ),
        Rule(
            f"The first `{equals}` in a field divides its key from its value. Drop the spaces around both. "
            "Values are strings, possibly empty, unless a rule says otherwise.",
            {"equals": equals},
        ),
        Rule(
            f"If any other field has no `{equals}`, {'return None' if strict else 'skip it too'}.",
            {"strict": strict},
            misreadings=[{"strict": not strict}],
        ),
        Rule("Keys are turned to lower case before they are used.", {"lower": True}, Level.EASY),
        Rule(
            f"When a key is repeated, its {'first' if first_wins else 'last'} value counts.",
            {"first_wins": first_wins},
            misreadings=[{"first_wins": not first_wins}],
        ),
        quoting,
        Rule(
            "A value made of digits, with or without a minus sign in front, becomes an int. But if it has "
            "several digits and the first is 0, it is a code and stays a string.",
            {"integers": True},
            Level.EASY,
        ),
        Rule(
            "The value of the key `price` always follows this rule instead of any other about numbers: "
            "digits, optionally followed by a point and one or two digits, are dollars and become an int of "
            "cents. Any other price becomes None.",
            {"money": True},
            Level.MEDIUM,
        ),
        Rule(
            "A `#` starts a comment, which runs to the end of the line, unless it is within double quotes.",
            {"comments": True},
            Level.HARD,
        ),
        Rule(
            f"Dots in a key make nested dicts, to any depth: `a.b{equals}x` gives {{'a': {{'b': 'x'}}}}. No "
            "key names both a value and a dict.",
            {"nested": True},
            Level.MEDIUM,
        ),
    )
    marks = str.maketrans(";=", separator + equals)
    fields = [*FIELDS.get(setting, ()) for setting in settings_of(rules)]
    # Without the rule on quoting, or with a quote left open in mid-line, these would have no clear reading.
    fields = [field for field in fields if quoting in rules or '"' not in field]
    whole = [field for field in fields if field.count('"') % 2 == 0]

    def draw() -> Arguments:
        line = [f"ref=R{rng.randrange(1000, 10000)}", *rng.sample(whole, rng.randint(2, 5))]
        return (";".join(line).translate(marks),)

    return problem(
        rng,
        name="parse_line",
        brief=f"Our {rng.choice(SYSTEMS)} exports one record a line. Write `parse_line(line)`, which returns "
        "the record as a dict. The format is:",
        rules=rules,
        solve=record,
        draw=draw,
        edges=[(field.translate(marks),) for field in fields],
    )
