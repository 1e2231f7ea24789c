"""Graders of plain text."""

import re
from decimal import Decimal

import regex

from benchmark.grading.answers import Grade, fenced, layers, quoted, tidy
from benchmark.grading.checks import Choice, Contains, Exact, Numeric, Regex

REGEX_SECONDS = 1
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
NUMBER = re.compile(r"(?<![\w.])(-?)[$€£]?((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)(?!\d)")
AFTER_CHOICE = re.compile(r"[.:)](?:\s|$)|\s[-(]")
# Where words are written with spaces between them, "paid" is not in "unpaid", nor "40" in "1,405.50".
SPACED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


def exact(check: Exact, text: str) -> Grade:
    fold = str if check.match_case else str.casefold
    if fold(tidy(check.expected)) in map(fold, layers(text)):
        return Grade(True, f"The answer is {quoted(check.expected)}.")
    return Grade(False, f"Expected {quoted(check.expected)}, but the answer is {quoted(text)}.")


def contains(check: Contains, text: str) -> Grade:
    searched = comparable(text)
    for entry in check.expected:
        spellings = [entry] if isinstance(entry, str) else entry
        if not any(mentions(searched, spelling) for spelling in spellings):
            return Grade(False, f"The answer leaves out {' or '.join(map(quoted, spellings))}.")
    for phrase in check.forbidden:
        if mentions(searched, phrase):
            return Grade(False, f"The answer has {quoted(phrase)}, which it must not.")
    words = sum(any(map(str.isalnum, word)) for word in text.split())
    if check.max_words and words > check.max_words:
        return Grade(False, f"The answer has {words:,} words, and may have {check.max_words:,}.")
    return Grade(True, "The answer has all that it must.")


def comparable(text: str) -> str:
    return THOUSANDS.sub("", tidy(text.replace("**", ""))).casefold()


def mentions(searched: str, phrase: str) -> bool:
    phrase = comparable(phrase)
    before = rf"(?<!{SPACED})" if regex.match(SPACED, phrase) else ""
    after = rf"(?!{SPACED})" if regex.match(SPACED, phrase[-1:]) else ""
    if phrase[:1].isdigit():
        before += r"(?<!\d\.)"
    if phrase[-1:].isdigit():
        after = r"(?!\d|\.0*[1-9])"  # a unit or ".00" may follow
    return phrase in searched and bool(regex.search(before + regex.escape(phrase) + after, searched))


def matches(check: Regex, text: str) -> Grade:
    blocks = fenced(text)
    inner = blocks[0][1].strip() if len(blocks) == 1 else text
    forms = [text, inner] if "\n" in inner else [text, *layers(inner)]  # a pattern may count on line ends
    try:
        found = any(search(check.expected, form) for form in dict.fromkeys(forms))
    except TimeoutError:
        return Grade(False, f"The pattern took more than {REGEX_SECONDS} s on this answer.")
    return Grade(found, f"The answer {'matches' if found else 'does not match'} {quoted(check.expected)}.")


def search(pattern: str, text: str) -> bool:
    """Raises `TimeoutError`."""
    return bool(regex.search(pattern, text, timeout=REGEX_SECONDS, concurrent=True))


def numeric(check: Numeric, text: str) -> Grade:
    """Working may come first, if the last line ends it with one number."""
    last_line = text.replace("```", "").strip().rpartition("\n")[2].rpartition("=")[2]
    numbers = numbers_in(text)
    if len(numbers) > 1:
        numbers = numbers_in(last_line)
    if len(numbers) != 1:
        return Grade(False, f"Expected one number, {check.expected:f}, but the answer is {quoted(text)}.")
    number = numbers.pop()
    wanted = f"{check.expected:f}" + (f" ± {check.tolerance:f}" if check.tolerance else "")
    if abs(number - check.expected) <= check.tolerance:
        return Grade(True, f"The answer gives {number}, and {wanted} was expected.")
    return Grade(False, f"Expected {wanted}, but the answer gives {quoted(str(number))}.")


def numbers_in(text: str) -> set[Decimal]:
    return {Decimal(sign + digits) for sign, digits in NUMBER.findall(comparable(text))}


def choice(check: Choice, text: str) -> Grade:
    """The choice may open the answer or be its last line, alone or else with a label or a reason."""
    offered = {tidy(each).casefold(): each for each in (*check.choices, check.expected)}
    lines = text.splitlines() or [""]
    # Without a list of choices, a change of mind after the first line could not be seen.
    ends = (text, lines[0], lines[-1]) if check.choices else (text, lines[-1])
    alone = {offered[form] for part in ends for form in map(str.casefold, layers(part)) if form in offered}
    made = alone or {made for part in ends[1:] if (made := choice_in(part, offered))}
    if made == {check.expected}:
        return Grade(True, f"The answer chooses {quoted(check.expected)}.")
    given = f"chooses {' and '.join(map(quoted, sorted(made)))}" if made else f"is {quoted(text)}"
    return Grade(False, f"Expected {quoted(check.expected)}, but the answer {given}.")


def choice_in(text: str, offered: dict[str, str]) -> str | None:
    *_, bare = layers(text.replace("**", ""))
    label, _, labelled = bare.partition(": ")
    pieces = [AFTER_CHOICE.split(bare.removeprefix("("))[0]]
    if len(label.split()) <= 2 and not label.casefold().startswith("not"):
        pieces.append(labelled)
    forms = [bare, *(form for piece in pieces for form in layers(piece))]
    return next((offered[form.casefold()] for form in forms if form.casefold() in offered), None)
