"""A leading apostrophe keeps a spreadsheet from running users' text as a formula."""

import re

# Text that already looks guarded is guarded again, so that taking one apostrophe off always restores it.
FORMULA = re.compile(r"'* *[-=+@\t\r]")


def guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
