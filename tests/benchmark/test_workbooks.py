import io
import re
from datetime import date, datetime, time, timedelta
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from benchmark.models import Task
from benchmark.tasks import files

HEADER = ["id", "task_class", "instruction", "expected"]
ROW = ["a", "quiz", "Café, or tea?", "tea"]
SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book, edit=lambda name, content: content, method=ZIP_DEFLATED):
    first, second = io.BytesIO(), io.BytesIO()
    book.save(first)
    with ZipFile(first) as parts, ZipFile(second, "w", method) as copy:
        for name in parts.namelist():
            copy.writestr(name, edit(name, parts.read(name)))
    return second.getvalue()


def expecting(value, number_format=None):
    book = workbook(Tasks=[HEADER, [*ROW[:3], value]])
    if number_format:
        book.active["D2"].number_format = number_format
    return book


def with_cell(xml, recalculate=False):
    """The expected answer as another program stores it."""

    def edit(name, content):
        content = re.sub(rb'<c r="D2".*?</c>', xml, content)
        return content if recalculate else content.replace(b'fullCalcOnLoad="1"', b"")

    return saved(expecting("x"), edit)


def problem(raw):
    [found] = files.read(raw).problems
    return str(found)


def test_a_workbook_gives_the_same_tasks_as_csv():
    header = [None, "ID", "Task Class", "Instruction", "Check", "Expected", "Tolerance", "Max output tokens"]
    rows = [
        ["Tasks for May"],
        [],
        header,
        [None, 1, "Sums", "Add", "numeric", 1.234, 0.5, 2000],
        [],
        [None, " "],
    ]
    text = "id,task_class,instruction,check,expected,tolerance,max_output_tokens\n"
    text += "1,sums,Add,numeric,1.234,0.5,2000"
    reading = files.read(saved(workbook(Tasks=rows)))
    assert (reading.tasks, reading.problems) == (files.read(text.encode()).tasks, [])
    assert reading.notes == ["Rows above the header were ignored (row 1)."]


@pytest.mark.parametrize(
    ("value", "number_format", "text", "note"),
    [
        ("007", None, "007", None),
        ("a_x000D_\nb", None, "a\nb", None),
        (True, None, "TRUE", None),
        (12.0, None, "12", None),
        (1.1 * 3, None, "3.3", None),
        (1e-7, None, "0.0000001", None),
        (7, "000", "007", None),
        (-12.5, "0.00", "-12.50", None),
        (0.155, "0.0%", "15.5%", None),
        (12.345, "0.00", "12.345", "without the units"),
        (1234.5, '#,##0.00 "% of €"', "1234.5", "without the units"),
        (4111111111111110, None, "4111111111111110", "more than 15 digits"),
        (date(2026, 2, 1), "dd/mm/yyyy", "2026-02-01", "Dates and times"),
        (datetime.fromisoformat("2026-02-01T14:30"), None, "2026-02-01 14:30", "Dates and times"),
        (time(9, 5, 7), None, "09:05:07", "Dates and times"),
        (timedelta(hours=26), None, "26:00", "Dates and times"),
    ],
)
def test_a_cell_is_read_as_it_is_shown_or_gets_a_note(value, number_format, text, note):
    reading = files.read(saved(expecting(value, number_format)))
    assert [task.check.expected for task in reading.tasks] == [text]
    assert [note in each for each in reading.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (b'<c r="D2"><f>1-1</f><v>0</v></c>', "0"),
        (b'<c r="D2" t="str"><f>UPPER(A2)</f><v>A</v></c>', "A"),
    ],
)
def test_a_formula_gives_its_result(xml, text):
    assert files.read(with_cell(xml)).tasks[0].check.expected == text


@pytest.mark.parametrize(
    ("xml", "recalculate", "said"),
    [
        (b'<c r="D2"><f>1+1</f><v/></c>', False, "This formula has never been calculated."),
        (b'<c r="D2"><f>1+1</f><v>0</v></c>', True, "This formula has never been calculated."),
        (b'<c r="D2" t="e"><f>1/0</f><v>#DIV/0!</v></c>', False, "The cell shows the error #DIV/0!."),
        (b'<c r="D2" t="str"><f>""</f><v></v></c>', False, "This is required."),
    ],
)
def test_a_formula_without_a_result_is_a_problem(xml, recalculate, said):
    assert problem(with_cell(xml, recalculate)).startswith(f"Row 2: expected: {said}")


def test_a_column_that_is_not_read_may_hold_anything():
    reading = files.read(saved(workbook(Tasks=[[*HEADER, "Length", "Added"], [*ROW, "=LEN(C2)", date.max]])))
    assert (len(reading.tasks), reading.notes) == (1, ["Columns that were ignored: “Length”, “Added”."])


def test_every_visible_sheet_of_tasks_is_read():
    other = ["b", *ROW[1:]]
    book = workbook(Notes=[["instruction", "What to ask"]], May=[HEADER, ROW], Old=[HEADER, ["c", *ROW[1:]]])
    book["Old"].sheet_state = "hidden"
    june, _ = book.create_sheet("June"), book.create_sheet("Blank")
    for row in (HEADER, other):
        june.append(row[::-1])
    reading = files.read(saved(book))
    assert [task.id for task in reading.tasks] == ["a", "b"]
    assert reading.notes == [
        "Hidden sheets were ignored: “Old”.",
        "Sheets without the columns of tasks were ignored: “Notes”.",
    ]


def test_a_problem_names_its_sheet():
    misspelt = workbook(May=[HEADER, ROW], June=[[], [*HEADER[:3], "expcted"], ROW])
    assert problem(saved(misspelt)).startswith("Row 2 of “June”: The column “expcted” looks like expected.")
    assert "No visible sheet has a row that names the columns" in problem(saved(workbook(Notes=[["Hello"]])))


def test_a_cell_merged_over_rows_belongs_to_each():
    book = workbook(Tasks=[[*HEADER, "material"], [*ROW, "Menu"], ["b", *ROW[1:]], ["c", *ROW[1:]]])
    book.active.merge_cells("E2:E3")
    assert [task.material for task in files.read(saved(book)).tasks] == ["Menu", "Menu", ""]


def test_a_sheet_that_understates_its_size_is_read_whole():
    raw = saved(workbook(Tasks=[HEADER, ROW]), lambda name, content: content.replace(b"A1:D2", b"A1"))
    assert len(files.read(raw).tasks) == 1


def test_the_limit_holds_for_all_that_a_workbook_unpacks_to(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    padded = saved(expecting("x"), lambda name, content: content + b" " * 2**20 * (name == SHEET))
    far_row = saved(expecting("x"), lambda name, content: content.replace(b'row r="2"', b'row r="99999999"'))
    repeated = workbook(Tasks=[[*HEADER, "material"], [*ROW, "x" * 30_000], *[ROW] * 40])
    repeated.active.merge_cells("E2:E42")
    for raw in (padded, far_row, saved(repeated)):
        assert len(raw) < 20_000
        assert problem(raw) == "The workbook unpacks to more than 1 MiB. Split it into several."


def test_what_could_unpack_past_its_stated_size_is_refused():
    entity = b'<!DOCTYPE worksheet [<!ENTITY a "aaaaaaaa">]><worksheet'
    with_entity = saved(expecting("x"), lambda name, content: content.replace(b"<worksheet", entity))
    for raw in (with_entity, saved(expecting("x"), method=ZIP_BZIP2)):
        assert "not an .xlsx workbook, or it is damaged" in problem(raw)


def test_a_workbook_can_be_uploaded(sign_in):
    upload = SimpleUploadedFile("tasks.xlsx", saved(workbook(Tasks=[HEADER, ROW])))
    assert sign_in("operator").post("/tasks/import/", {"file": upload, "import": 1}).status_code == 302
    assert Task.of("own").get().spec.instruction == "Café, or tea?"
