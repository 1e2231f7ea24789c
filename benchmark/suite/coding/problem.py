"""Turns a choice of rules into a coding task.

Each kind has one solution, whose keyword arguments switch its rules on. Run here, it gives the expected
values. Its source is the right answer, so it must stay within what the sandbox can run.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import Any

from benchmark.grading.checks import Code
from benchmark.suite.business import paragraphs
from benchmark.suite.example import Example, Level

Arguments = tuple[Any, ...]
Settings = dict[str, Any]
Function = Callable[..., Any]

FEWEST_TESTS = 12
MOST_DRAWS = 5000
IMPORTS = """import re
from datetime import date, timedelta
from itertools import pairwise
from typing import Any
"""
SANDBOX = (
    "Reply with the complete code in one Python block, without tests. It runs in a restricted Python: write "
    "plain functions, and import only from re, math, datetime, decimal, collections, itertools and typing. "
    "Do not use classes, `yield`, `del` on a name or slice, `str.maketrans`, `OrderedDict`, `re.VERBOSE` or "
    "a function as the replacement in `re.sub`."
)

source = cache(inspect.getsource)


@dataclass
class Rule:
    """A rule with a `level` may be drawn from that level up; one without is always stated."""

    text: str
    settings: Settings = field(default_factory=dict)
    level: Level | None = None
    misreadings: Sequence[Settings] = ()


def drawn(rng: Random, level: Level, counts: tuple[int, int, int], *rules: Rule) -> list[Rule]:
    optional = [rule for rule in rules if rule.level is not None and rule.level <= level]
    chosen = rng.sample(optional, counts[level])
    return [rule for rule in rules if rule.level is None or rule in chosen]


def settings_of(rules: Iterable[Rule]) -> Settings:
    return {name: value for rule in rules for name, value in rule.settings.items()}


def mistakes(rules: list[Rule]) -> list[Settings]:
    """The settings of each solution that overlooks or misreads one rule."""
    overlooked = [settings_of(r for r in rules if r is not rule) for rule in rules if rule.level is not None]
    return overlooked + [settings_of(rules) | change for rule in rules for change in rule.misreadings]


def telling_cases(
    solve: Function, rules: list[Rule], draw: Callable[[], Arguments]
) -> list[tuple[Arguments, Any]]:
    """Draws inputs until every mistake is caught by one of them."""
    settings, uncaught = settings_of(rules), mistakes(rules)
    cases: list[tuple[Arguments, Any]] = []
    for _ in range(MOST_DRAWS):
        arguments = draw()
        expected = solve(*arguments, **settings)
        left = [mistake for mistake in uncaught if solve(*arguments, **mistake) == expected]
        if len(cases) < FEWEST_TESTS or len(left) < len(uncaught):
            cases.append((arguments, expected))
        if len(cases) >= FEWEST_TESTS and not left:
            return cases
        uncaught = left
    raise ValueError(f"No input to {solve.__name__} tells {settings} from {uncaught[0]}")


def call(name: str, arguments: Arguments) -> str:
    return f"{name}({', '.join(map(repr, arguments))})"


def asserts(name: str, cases: Iterable[tuple[Arguments, Any]]) -> Code:
    lines = (f"assert {call(name, arguments)} == {expected!r}" for arguments, expected in cases)
    return Code(expected="\n".join(dict.fromkeys(lines)))


def block(code: str) -> str:
    return f"```python\n{code.strip()}\n```"


def problem(
    rng: Random,
    *,
    name: str,
    brief: str,
    rules: list[Rule],
    solve: Function,
    draw: Callable[[], Arguments],
    edges: Sequence[Arguments] = (),
    material: str = "",
) -> Example:
    settings = settings_of(rules)
    cases = telling_cases(solve, rules, draw)
    shown, result = min(cases, key=lambda case: (not case[1], len(repr(case))))
    cases += [(arguments, solve(*arguments, **settings)) for arguments in edges]
    listed = "\n".join(f"{number}. {rule.text}" for number, rule in enumerate(rules, 1))

    def solution(given: Settings) -> str:
        entry = f"def {name}(*arguments):\n    return {solve.__name__}(*arguments, **{given!r})"
        return block(f"{IMPORTS}\n{source(solve)}\n{entry}")

    return Example(
        material=material,
        instruction=paragraphs(
            brief, listed, f"Example: `{call(name, shown)}` returns `{result!r}`.", SANDBOX
        ),
        check=asserts(name, cases),
        right=solution(settings),
        wrong=solution(rng.choice(mistakes(rules))),
    )
