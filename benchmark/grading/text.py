"""Graders of plain text."""

import re
from decimal import Decimal

import regex

from benchmark.grading.answers import Grade, fenced, layers, lines_of, quoted, stated, tidy
from benchmark.grading.checks import Choice, Contains, Exact, Numeric, Regex

REGEX_SECONDS = 1
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
NUMBER = re.compile(r"(?<![\w.])(-?)[$€£]?((?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)(?!\d)")
BOLD = re.compile(r"\*\*([^*]+)\*\*")
AMOUNT = re.compile(r"(?P<sign>[$€£]?)(?P<whole>\d+)\.(?P<cents>\d+)")
CODE = re.compile(r"[a-z]-?\d+$")
NEGATION = re.compile(r"\b(?:not|never|wrong|incorrect)\b|n't", re.IGNORECASE)
PROSE = re.compile(r"\W*+[\w ]++,")
ASIDE = re.compile(r"(?<=\S) \([^()]*\)")
AFTER_CHOICE = re.compile(r"[.:)](?:\s|$)|\s[-(]|,? (?:because|since)\b|, (?:as|it|the|this|that|they)\b")
# Where words are written with spaces between them, "paid" is not in "unpaid", nor "40" in "1,405.50".
SPACED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


def exact(check: Exact, text: str) -> Grade:
    fold = str if check.match_case else str.casefold
    if fold(tidy(check.expected)) in map(fold, layers(text)):
        return Grade(True, f"The answer is {quoted(check.expected)}.")
    return Grade(False, f"Expected {quoted(check.expected)}, but the answer is {quoted(text)}.")


def contains(check: Contains, text: str) -> Grade:
    searched = f"{comparable(text)}\n{comparable(text.replace('**', ''))}"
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
    return THOUSANDS.sub("", tidy(text.replace("—", " "))).casefold()


def mentions(searched: str, phrase: str) -> bool:
    phrase = comparable(phrase)
    before = rf"(?<!{SPACED})" if regex.match(SPACED, phrase) else ""
    after = rf"(?!{SPACED})" if regex.match(SPACED, phrase[-1:]) else ""
    if phrase[:1].isdigit():
        before += r"(?<!\d\.|(?:^|[\s(])-)"
    if phrase[-1:].isdigit():  # a unit or ".00" may follow, but nothing may follow a code such as INV-204
        after = (after if CODE.search(phrase) else r"(?!\d)") + r"(?!\.0*[1-9])"
    if amount := AMOUNT.fullmatch(phrase):  # $12.5 is $12.50, though version 3.1 is not 3.10
        cents = amount["cents"].rstrip("0")
        figure = amount["whole"] + (rf"\.{cents}0*(?!\d)" if cents else r"(?!\d|\.0*[1-9])")
        if re.search((re.escape(amount["sign"]) or "[$€£]") + figure, searched):
            return True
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
    """Working may come first, if the answer then stands alone, is stated, or concludes the last line."""
    last_line = ASIDE.sub("", lines_of(text)[-1])
    places = (
        text,
        last_line if len(last_line.split()) <= 3 else "",
        ASIDE.sub("", stated(text)),
        " ".join(BOLD.findall(last_line)),
        "" if " than " in last_line else last_line.rpartition("=")[2],
    )
    numbers = next((found for place in places if len(found := numbers_in(place)) == 1), None)
    if numbers is None:
        return Grade(False, f"Expected one number, {check.expected:f}, but the answer is {quoted(text)}.")
    number = numbers.pop()
    wanted = f"{check.expected:f}" + (f" ± {check.tolerance:f}" if check.tolerance else "")
    if abs(number - check.expected) <= check.tolerance:
        return Grade(True, f"The answer gives {number}, and {wanted} was expected.")
    return Grade(False, f"Expected {wanted}, but the answer gives {quoted(str(number))}.")


def numbers_in(text: str) -> set[Decimal]:
    return {Decimal(sign + digits) for sign, digits in NUMBER.findall(comparable(text))}


def choice(check: Choice, text: str) -> Grade:
    offered = {tidy(each).casefold(): each for each in (*check.choices, check.expected)}
    made = choices_made(text, offered, all_known=bool(check.choices))
    if made == {check.expected}:
        return Grade(True, f"The answer chooses {quoted(check.expected)}.")
    given = f"chooses {' and '.join(map(quoted, sorted(made)))}" if made else f"is {quoted(text)}"
    return Grade(False, f"Expected {quoted(check.expected)}, but the answer {given}.")


def choices_made(text: str, offered: dict[str, str], all_known: bool) -> set[str]:
    """A choice that stands alone comes first, then one that is stated, then one with a label or a reason."""
    lines = lines_of(text)
    # Unless all the choices are known, a line that makes another one cannot be recognised.
    ends = (text, lines[0], lines[-1]) if all_known else (text, lines[-1])
    if alone := {
        offered[form] for part in ends for form in map(str.casefold, layers(part)) if form in offered
    }:
        return alone
    if made := choice_in(stated(text), offered):
        return {made}
    if not all_known and len(lines) > 1:
        return set()
    # A later line such as "No, the excess does not apply" is prose, where "B) yes" is a second choice.
    labelled = [
        None if number and PROSE.match(line) else choice_in(line, offered)
        for number, line in enumerate(lines)
    ]
    return set(filter(None, labelled)) if labelled[0] or labelled[-1] else set()


def choice_in(text: str, offered: dict[str, str]) -> str | None:
    *_, bare = layers(text.replace("**", ""))
    label, _, labelled = bare.partition(": ")
    pieces = [AFTER_CHOICE.split(re.sub(r"(?i)^(?:option )?\(?", "", bare))[0]]
    if not NEGATION.search(label):
        pieces.append(labelled)
    forms = [bare, *(form for piece in pieces for form in layers(piece))]
    return next((offered[form.casefold()] for form in forms if form.casefold() in offered), None)
