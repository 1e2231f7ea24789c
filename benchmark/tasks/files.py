"""Reads and writes tasks files: JSON, JSON Lines and CSV. It reads Excel workbooks too."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from benchmark.grading.values import with_newlines
from benchmark.tasks import delimited, documents, sheet
from benchmark.tasks.problems import Invalid
from benchmark.tasks.spec import TaskSpec
from benchmark.tasks.table import Entries
from models_registry.files.names import Names
from models_registry.files.quoting import shown
from models_registry.files.syntax import NotJson, json_in
from models_registry.files.text import BOM, Unreadable, text_of
from models_registry.spreadsheet import guarded
from models_registry.words import counted
lazy from benchmark.tasks import workbook

MAX_BYTES = 64 * 2**20
MOST_TASKS = 200_000
MOST_BRACKETS = 5_000_000
MOST_PROBLEMS = 100
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(r"\s*(?://.*\s*)*+(?:\{|\[(?!\w))")  # "[Draft] Tasks" is the title of a sheet
# The first line is an object, or it is a broken one and the second is whole.
JSON_LINES_START = re.compile(r"\s*+(?:\{.*+(?<![\[{])\s*+)??\{.*\}[ \t]*+$", re.MULTILINE)
FILLED_LINE = re.compile(rf"[^\s{BOM}].*")
FILE_FIELDS = Names("tasks", "task_class", "agent")

Format = Literal["json", "jsonl", "csv"]


class Problem(NamedTuple):
    place: str  # "Row 7", "Line 3", "Task 12", or "" for the whole file
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


@dataclass
class Reading:
    """If there are problems, `tasks` is only a part of the file."""

    tasks: list[TaskSpec] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read(raw: bytes, task_class: str = "", agent: str = "") -> Reading:
    """`task_class` and `agent` are for the tasks that give none. Bad input never raises."""
    defaults = {name: value for name, value in (("task_class", task_class), ("agent", agent)) if value}
    reading = Reading()
    try:
        collect(entries_in(raw, defaults, reading.notes), reading)
    except Unreadable as error:
        reading.problems.append(Problem(error.place, str(error)))
    if not reading.tasks and not reading.problems:
        reading.problems.append(Problem("", "The file has no tasks."))
    return reading


def entries_in(raw: bytes, defaults: Mapping[str, str], notes: list[str]) -> Entries:
    if len(raw) > MAX_BYTES:
        raise Unreadable(f"The file is larger than {MAX_BYTES >> 20} MiB. Split it into several.")
    if raw.startswith(OLD_OFFICE):
        raise Unreadable("This is an .xls workbook, or one with a password. Save it as .xlsx without one.")
    if raw.startswith(ZIP):
        return workbook.tasks(raw, MAX_BYTES, defaults, notes)
    text = with_newlines(text_of(raw, notes))
    return json_tasks(text, defaults) if JSON_START.match(text) else delimited.tasks(text, defaults, notes)


def json_tasks(text: str, defaults: Mapping[str, str]) -> Entries:
    if text.count("{") + text.count("[") > MOST_BRACKETS:  # each costs far more memory than its bytes
        raise Unreadable(f"The file has more than {MOST_BRACKETS:,} objects and lists. Split it.")
    try:
        document = json_in(text)
    except NotJson:
        if JSON_LINES_START.match(text):
            return tasks_in_lines(text, defaults)
        raise
    if isinstance(document, dict) and "tasks" in map(FILE_FIELDS.find, document):
        try:
            fields = documents.fields_of(document, FILE_FIELDS, "A tasks file")
        except Invalid as error:
            raise Unreadable(str(error)) from None
        document = fields.pop("tasks", [])
        defaults = {**defaults, **fields}
        if not isinstance(document, list):
            raise Unreadable("tasks: This must be a JSON list.")
    listed = document if isinstance(document, list) else [document]
    return ((f"Task {number}", task_in(each, defaults)) for number, each in enumerate(listed, 1))


def tasks_in_lines(text: str, defaults: Mapping[str, str]) -> Entries:
    number, end = 1, 0
    for line in FILLED_LINE.finditer(text):
        number, end = number + text.count("\n", end, line.start()), line.end()
        try:
            yield f"Line {number}", task_in(json_in(line[0]), defaults)
        except NotJson as error:
            yield f"Line {number}", Invalid({"": str(error)})


def task_in(document: Any, defaults: Mapping[str, str]) -> TaskSpec | Invalid:
    try:
        return documents.task_from(document, defaults)
    except Invalid as error:
        return error


def collect(entries: Entries, reading: Reading) -> None:
    seen: dict[tuple[str, str], tuple[str, TaskSpec]] = {}
    copies = 0
    for number, (place, task) in enumerate(entries, 1):
        if number > MOST_TASKS:
            raise Unreadable(f"The file has more than {MOST_TASKS:,} tasks. Split it into several.")
        if len(reading.problems) == MOST_PROBLEMS:
            reading.notes.append(
                f"Reading stopped at {place[0].lower()}{place[1:]}, after {MOST_PROBLEMS} problems."
            )
            break
        if isinstance(task, Invalid):
            reading.problems.append(Problem(place, str(task)))
            continue
        first_place, first = seen.setdefault((task.task_class, task.id), (place, task))
        if first is task:
            reading.tasks.append(task)
        elif first == task and first.fingerprint() == task.fingerprint():  # to Python, true is 1
            copies += 1
        else:
            reading.problems.append(Problem(place, clash(task, place, first_place)))
    if copies:
        reading.notes.append(f"Left out {counted(copies, 'repeat')} of tasks that are in the file already.")


def clash(task: TaskSpec, place: str, first_place: str) -> str:
    both = f"{first_place} and {place}"
    if task.id == task.default_id():
        return f"id: {both} have the same prompt, but differ otherwise. Remove one, or give each an id."
    return f"id: {both} are different tasks with the same id, {shown(task.id)}, in {task.task_class}."


def write(lines: Iterable[str], format: Format) -> Iterator[str]:
    """From tasks' stored documents: pieces of text, to be encoded as UTF-8 with line ends as they are."""
    if format == "csv":
        yield BOM + csv_line(sheet.COLUMNS)
        yield from (csv_line(sheet.cells_in(json.loads(line)).values()) for line in lines)
    elif format == "jsonl":
        yield from (f"{line}\n" for line in lines)
    else:
        yield "["
        yield from (f"{',' if number else ''}\n  {line}" for number, line in enumerate(lines))
        yield "\n]\n"


def csv_line(cells: Iterable[str]) -> str:
    line, row = io.StringIO(), [cell and guarded(cell) for cell in cells]
    indented = any(cell[0] == " " for cell in filter(None, row))  # reading skips spaces outside quotes
    csv.writer(line, quoting=csv.QUOTE_ALL if indented else csv.QUOTE_MINIMAL).writerow(row)
    return line.getvalue()
