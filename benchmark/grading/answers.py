"""A model's answer, the harmless wrapping around it, and what a grader says of it."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

from msgspec import Struct

FENCE = re.compile(r"^[ \t]*+```[ \t]*+([\w+#-]*+)[ \t\r]*+\n(.*?)(?:```|\Z)", re.DOTALL | re.MULTILINE)
STATEMENT = r"(?:the )?(?:final |correct )?(?:answer|result|option|choice)(?:\*\*)?(?: is\b:?|:)"
LEAD_IN = re.compile(rf"(\*\*)?{STATEMENT}(?(1)(?:\*\*|(?<=\*\*:)))", re.IGNORECASE)
STATED = re.compile(
    rf"(?:^|[.!?:] |\b(?:therefore|so|thus|hence),? )\*{{0,2}}{STATEMENT}[\s*]*+(.+)"
    r"|\\boxed\{(?:\\text\{)?([^{}\n]+)",
    re.IGNORECASE | re.MULTILINE,
)
BOXED = re.compile(r"[$\\\[( ]*+boxed\{(?:\\text\{)?([^{}]+)\}+[$\\\]) ]*")
JSON_START = re.compile(r'\{\s*["}]|\[\s*(?:[\d"{\[\]-]|true|false|null)')
WRAPPERS = ("**", "__", "`", '"', "'", "*")
PLAIN_MARKS = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
MOST_LAYERS = 8
MOST_JSON_STARTS = 200
MOST_QUOTED = 120


class Call(Struct):
    name: str
    arguments: str  # JSON, if the model wrote it well


class Answer(Struct):
    text: str = ""
    calls: list[Call] = []

    @property
    def said(self) -> str:
        """The text without the thinking that some servers leave in it."""
        text = self.text.rpartition("</think>")[2].strip()
        return "" if text.startswith("<think>") else text

    def __str__(self) -> str:
        return "\n".join([self.said, *(f"{call.name}({call.arguments})" for call in self.calls)]).strip()


class Grade(NamedTuple):
    passed: bool
    explanation: str


class Ungradable(Exception):
    """The grader cannot tell whether the answer is right."""


def fenced(text: str) -> list[tuple[str, str]]:
    """The language and content of each code block."""
    return [(language.lower(), content) for language, content in FENCE.findall(text)]


def tidy(text: str) -> str:
    """Without the differences of spacing and typography that no reader would notice."""
    return " ".join(unicodedata.normalize("NFC", text).translate(PLAIN_MARKS).split())


def layers(text: str) -> Iterator[str]:
    """The text, then what is left as each layer of wrapping comes off."""
    yield tidy(text)
    if len(blocks := fenced(text)) == 1:
        text = blocks[0][1]
    text = tidy(text)
    for _ in range(MOST_LAYERS):
        yield text
        text = peeled(text).strip()


def peeled(text: str) -> str:
    if lead_in := LEAD_IN.match(text):
        return text[lead_in.end() :]
    if boxed := BOXED.fullmatch(text):
        return boxed[1]
    for mark in WRAPPERS:
        if len(text) > 2 * len(mark) and text.startswith(mark) and text.endswith(mark):
            return text[len(mark) : -len(mark)]
    return text.removesuffix(".")


def stated(text: str) -> str:
    """What follows the last "the answer is" or the like, if there is one."""
    found = STATED.findall(text)
    return "".join(found[-1]) if found else ""


def lines_of(text: str) -> list[str]:
    """Without those that only open or close a block."""
    lines = [line for line in text.splitlines() if not line.lstrip().startswith("```")]
    return [line for line in lines if any(map(str.isalnum, line))] or [text]


def json_in(text: str) -> Any:
    """The JSON in the last such block, else the longest anywhere. Raises `ValueError` if there is none."""
    block = next((content for language, content in reversed(fenced(text)) if language == "json"), text)
    if not (found := json_values(block)):
        raise ValueError("The answer holds no valid JSON.")
    return max(reversed(found), key=lambda each: each[0])[1]


def not_json(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def json_values(text: str) -> list[tuple[int, Any]]:
    """Each object or list in the text, after its length."""
    found: list[tuple[int, Any]] = []
    end = 0
    for _ in range(MOST_JSON_STARTS):
        if not (start := JSON_START.search(text, end)):
            break
        try:
            value, end = json.JSONDecoder(parse_constant=not_json).raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, start.end())  # what came before the fault is only a piece of a value
        except ValueError, RecursionError:
            break
        else:
            found.append((end - start.start(), value))
    return found


def quoted(value: Any) -> str:
    text = f"“{value}”" if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MOST_QUOTED else f"{text[: MOST_QUOTED - 2]}…{text[-1]}"
