import csv
import io
import json
from decimal import Decimal

import msgspec
import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from benchmark.tasks import files, sheet, store
from benchmark.tasks.spec import TaskSpec
from models_registry.spreadsheet import guarded, unguarded

FORMATS = ["json", "jsonl", "csv"]
TASK = {
    "id": "a",
    "task_class": "quiz",
    "instruction": "Café, or tea?",
    "check": {"kind": "exact", "expected": "007"},
}
BARE = {"id": "a", "task_class": "quiz", "instruction": "Café, or tea?"}
HEADER = "id,task_class,instruction,expected"
ROW = 'a,quiz,"Café, or tea?",007'
CHAT = {"messages": [{"role": "user", "content": "Hi"}]}
TOOLS = CHAT | {"tools": [{"type": "function", "function": {"name": "pay"}}]}


def read(content, **defaults):
    text = json.dumps(content) if isinstance(content, dict | list) else content
    return files.read(text.encode() if isinstance(text, str) else text, **defaults)


def documents(content, **defaults):
    reading = read(content, **defaults)
    assert reading.problems == []
    return [task.document() for task in reading.tasks]


def problem(content, **defaults):
    [(place, message)] = read(content, **defaults).problems
    return f"{place}: {message}" if place else message


def one_row(delimiter=",", **cells):
    cells = {"task_class": "quiz", "instruction": "Say"} | cells
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([cells, cells.values()])
    return text.getvalue()


def written(tasks, format):
    return "".join(files.write(map(store.document_of, tasks), format))


@pytest.mark.parametrize(
    "content",
    [
        [TASK],
        TASK,
        {"Tasks": [TASK], "agent": None},
        json.dumps([TASK], indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(TASK, indent=2).encode("utf-16"),
        f"\n{json.dumps(TASK)}\r\n\r\n\ufeff{json.dumps(TASK)}",
        [BARE | {"expected": "007"}],
        [BARE | {"check": "EXACT", "expected": "007", "material": None, "max_output_tokens": ""}],
        [BARE | {"Check": {"Expected": "007", "kind": None, "tolerance": None}}],
        [{"ID": "a", "taskClass": "Quiz", "Instruction": "Café, or tea?", "expected": "007"}],
    ],
)
def test_json_is_read_in_every_unambiguous_form(content):
    assert documents(content) == [TASK]


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}\r\n{ROW}\r\n".encode("utf-8-sig"),
        f"{HEADER}\r{ROW}".encode("windows-1252"),
        "id\ttask_class\tinstruction\texpected\r\na\tquiz\tCafé, or tea?\t007\r\n".encode("utf-16"),
        "ID;Task Class;Instruction;Expected\na;Quiz;Café, or tea?;007",
        "id|task-class|instruction|expected\na|quiz|Café, or tea?|007",
        "sep=;\nid;task_class;instruction;expected\na;quiz;Café, or tea?;007",
        f"[Draft] Tasks; May,,,\nAgent,billing,Size,small\n,,,\n{HEADER},,\n,,,,,\n\n{ROW},,\n,,,,,\n",
        f",{HEADER}\n0,{ROW}",
        f"{HEADER},check,tolerance,any_order\n{ROW},, ,FALSE",
        f"{HEADER},agent\n{ROW}",
        f"{HEADER}\n{ROW}\n{HEADER}\n",
        'id, task_class, instruction, expected\na , quiz , "Café, or tea?", 007 ',
    ],
)
def test_a_sheet_is_read_as_spreadsheets_save_it(content):
    assert documents(content) == [TASK]


def test_line_ends_in_a_cell_become_newlines_and_a_cell_may_be_huge():
    [task] = documents(one_row(material="a\r\nb\rc\u2028d" + "x" * 300_000, expected="y"))
    assert task["material"] == "a\nb\nc\u2028d" + "x" * 300_000


def test_a_class_and_an_agent_come_from_the_task_then_its_request_then_the_file_then_the_caller():
    hinted = {"request": CHAT | {"routing": {"agent": "hint", "task_class": "Hinted"}}, "expected": "x"}
    tasks = [hinted | {"agent": "own", "task_class": "Invoice Extraction"}, hinted]
    tasks.append({"instruction": "Say", "expected": "x"})
    found = documents({"tasks": tasks, "agent": "file"}, task_class="given", agent="given")
    assert [(task["task_class"], task["agent"]) for task in found] == [
        ("invoice_extraction", "own"),
        ("hinted", "hint"),
        ("given", "file"),
    ]
    [row] = documents("instruction,expected\nSay,x", task_class="My Café", agent="given")
    assert (row["task_class"], row["agent"]) == ("my_cafe", "given")


def test_a_json_number_that_is_expected_as_text_keeps_its_digits():
    [task] = documents('{"id": 7, "task_class": "quiz", "instruction": "Say", "expected": 12.50}')
    assert (task["id"], task["check"]["expected"]) == ("7", "12.50")


def test_spaces_in_a_schema_are_kept():
    schema = {"properties": {"a": {"pattern": "^a "}}}
    assert documents(BARE | {"check": "schema", "expected": schema})[0]["check"]["expected"] == schema


def test_a_carriage_return_in_a_pattern_keeps_its_meaning():
    assert documents(BARE | {"check": "regex", "expected": "a\r?\nb"})[0]["check"]["expected"] == "a\\r?\nb"


@pytest.mark.parametrize(
    ("cells", "check"),
    [
        ({"expected": "1,5"}, {"expected": "1,5"}),
        ({"expected": "'Tis", "match_case": "TRUE"}, {"expected": "'Tis", "match_case": True}),
        ({"check": "Contains", "expected": "a, b | c\nd"}, {"expected": ["a, b", "c", "d"]}),
        (
            {"check": "contains", "expected": '[["a", "b|c"], 1.50]', "forbidden": "[redacted]"},
            {"expected": [["a", "b|c"], "1.50"], "forbidden": ["[redacted]"]},
        ),
        ({"check": "contains", "expected": "a", "max_words": "500.0"}, {"expected": ["a"], "max_words": 500}),
        (
            {"check": "contains", "expected": "a", "max_words": "1,000"},
            {"expected": ["a"], "max_words": 1000},
        ),
        ({"check": "choice", "expected": "a", "choices": "A|B"}, {"expected": "a", "choices": ["A", "B"]}),
        ({"check": "json", "expected": "[1.5]", "any_order": "yes"}, {"expected": [1.5], "any_order": True}),
        ({"check": "numeric", "expected": "2", "tolerance": "0,01"}, {"expected": "2", "tolerance": "0.01"}),
        (
            {"check": "all", "expected": '[{"expected": 1}]'},
            {"expected": [{"kind": "exact", "expected": "1"}]},
        ),
    ],
)
def test_cells_are_read_by_the_kind_of_their_check(cells, check):
    assert documents(one_row(**cells))[0]["check"] == {"kind": cells.get("check", "exact").lower()} | check


@pytest.mark.parametrize(
    ("delimiter", "cell", "number"),
    [
        (",", "1.234", "1.234"),
        (",", "1,234.50", "1234.5"),
        (",", "1,234,567", "1234567"),
        (",", "-$1,234.50", "-1234.5"),
        (",", "1.5E+03", "1500"),
        (",", "'-5", "-5"),
        (",", "($1,234.50)", "-1234.5"),
        (";", "12,5-", "-12.5"),
        (",", "−.5", "-0.5"),
        (";", "1,5", "1.5"),
        (";", "0,125", "0.125"),
        (";", "1.5", "1.5"),
        (";", "1,2340", "1.234"),
        (";", "1.234,5 €", "1234.5"),
        (";", "1\u202f234,567", "1234.567"),
    ],
)
def test_numbers_are_read_in_local_spellings(delimiter, cell, number):
    assert read(one_row(delimiter, check="numeric", expected=cell)).tasks[0].check.expected == Decimal(number)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (one_row(check="numeric", expected="1,234"), "Row 2: expected: “1,234” can be read in two ways."),
        (one_row(";", check="numeric", expected="1.234"), "Write 1234 for the whole number, or 1,2340 for"),
        (one_row(check="numeric", expected="12%"), "expected: “12%” is not a number."),
        (one_row(check="numeric", expected="1,234,5"), "expected: “1,234,5” is not a number."),
        (one_row(expected="x", max_output_tokens="4.000"), "max_output_tokens: “4.000” can be read in two"),
        (one_row(expected="x", max_output_tokens="1.5"), "max_output_tokens: “1.5” is not a whole number"),
        (
            one_row(expected="x", tolerance="1"),
            "tolerance: This does not apply to a check of the kind exact.",
        ),
        (one_row(expected="x", match_case="maybe"), "match_case: “maybe” is neither yes nor no."),
        (one_row(expected=" "), "Row 2: expected: This is required."),
        (
            one_row(check="fuzzy", expected="x"),
            "check: “fuzzy” is not a kind of check. The kinds are exact, ",
        ),
        (one_row(check="json", expected="{a: 1}"), "expected: This is not valid JSON: expecting property"),
        (one_row(check="contains", expected="['a', 'b']"), "expected: This is not valid JSON"),
        (one_row(expected="x", materail="y"), "Row 1: The column “materail” looks like material."),
        (one_row(expected="x", kind="regex"), "Row 1: The column “kind” looks like check."),
        (one_row(expected="x", Expected="y"), "Row 1: The column expected is there more than once."),
        (one_row(answer="x"), "Row 1: There is no expected column."),
        ("instruction,expected\nSay,x", "There is no task_class column. Add one, or choose a class"),
        (f"{HEADER},,\na,quiz,Café, or tea?,007", "Row 2: The row has more cells than the header: “007”"),
        (f'{HEADER}\nb,quiz,"Say,x\nc,quiz,Say,y\n', "Row 2: A cell opens with a quotation mark"),
        (f'{HEADER}\nb,quiz,"Say,x\n{ROW}\n', "Row 2: A cell opens with a quotation mark"),
        ("question,answer\nSay,x", "no row names the columns"),
        (f"{HEADER}\n,,,\n", "The file has no tasks."),
        ({"tasks": []}, "The file has no tasks."),
        (b"", "The file is empty."),
        (b"\xef\xbb\xbf \r\n", "The file is empty."),
        (b"PK\x03\x04\x14\x00", "not an .xlsx workbook, or it is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (b"id,\x81\x8d", "The file is not text"),
        (f"{HEADER}\n{ROW}\0", "Line 2: This holds a NUL character."),
        (f"[\n{json.dumps(TASK)}\n{json.dumps(TASK)}\n]", "Line 3: This is not valid JSON: expecting ','"),
        (f'{{"tasks": [\n{json.dumps(TASK)}\n', "Line 3: This is not valid JSON"),
        (f'{{"id": \n{json.dumps(TASK)}\n', "Line 1: This is not valid JSON"),
        (f"[\n{json.dumps(TASK)}, ]", "Line 2: This is not valid JSON: a comma comes before the closing"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        (one_row(check="json", expected="[" * 65 + "]" * 65), "expected: This is nested more than 64 levels"),
        (
            one_row(check="json", expected='{"a": 1, "a": 2}'),
            "expected: The key “a” is there more than once.",
        ),
        ('[{"id": "a", "id": "b"}]', "Task 1: The key “id” is there more than once."),
        ({"tasks": [TASK], "agnet": "x"}, "A tasks file has no field “agnet”. Is it agent?"),
        ([TASK, "text"], "Task 2: A task must be a JSON object."),
    ],
)
def test_a_problem_names_its_place_and_cause(content, said):
    assert said in problem(content)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"colour": "red"}, "A task has no field “colour”."),
        ({"ID": "b"}, "id: This is there more than once."),
        ({"id": "a\nb"}, "id: This must be one line, without tabs."),
        ({"instruction": None}, "Give an instruction, or a whole request."),
        ({"instruction": ["a"]}, "instruction: This must be text."),
        ({"max_output_tokens": 0}, "max_output_tokens: This must be at least 1."),
        ({"max_output_tokens": True}, "max_output_tokens: This cannot be true or false."),
        ({"request": {}}, "request: This is not a chat request. It has no `messages`."),
        ({"expected": float("nan")}, "expected: This holds NaN, Infinity or a number that is too large."),
        (
            {"request": CHAT | {"top_p": float("inf")}},
            "request: This holds NaN, Infinity or a number that is too large.",
        ),
        ({"material": "\0"}, "material: This holds a NUL character (\\u0000), which cannot be stored."),
        (
            {"check": "json", "expected": {"\ud83d": 1}},
            "expected: This holds half of a character (\\ud83d), which cannot be stored.",
        ),
        ({"check": {"expected": "y"}}, "expected: This is given both in the check and beside it."),
        ({"check": "choice", "choices": ["y"]}, "choices: “x” is not one of the choices."),
        ({"check": "json", "expected": 1}, "expected: This must be a JSON object."),
        ({"check": "contains", "expected": ["a", {}]}, "expected: In entry 2: This must be text."),
        ({"check": "tool_call", "expected": [{}]}, "expected: In entry 1, name: This is required."),
        (
            {"check": "all", "expected": [{"expected": "a"}, {"kind": "numeric", "expected": "b"}]},
            "expected: In entry 2, expected: This must be a number, such as 1234.5.",
        ),
        ({"check": "numeric", "expected": "0e-999999"}, "expected: A number may have up to 40 digits."),
        ({"check": "regex", "expected": "(a{400}){400}"}, "expected: This pattern repeats too many times."),
    ],
)
def test_a_bad_field_is_named_in_plain_words(fields, said):
    assert problem([BARE | {"expected": "x"} | fields]) == f"Task 1: {said}"


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    reading = read(f'sep=,\nTitle\n{HEADER}\na,quiz,"Two\nlines",x\n\nb,quiz,"Say" so,x\nc,quiz,Say,\n')
    assert [place for place, _ in reading.problems] == ["Row 5", "Row 6"]


def test_every_bad_line_is_reported_up_to_a_hundred():
    reading = read(f"{json.dumps(TASK)}\n\n" + "{broken\n" * 150)
    assert [place for place, _ in reading.problems] == [f"Line {number}" for number in range(3, 103)]
    assert reading.notes == ["Reading stopped at line 103, after 100 problems."]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (f"{HEADER},Notes\n{ROW},x", "Columns that were ignored: “Notes”."),
        (f"{HEADER}\n{ROW}".encode("windows-1252"), "Read as Windows-1252"),
        (f"Title\n{HEADER}\n{ROW}", "Rows above the header were ignored (row 1)."),
        (f",{HEADER}\n0,{ROW}", "Cells in a column without a name were ignored (row 2)."),
        (f"{HEADER}\n{ROW}\n{ROW}", "Left out 1 repeat"),
        (f"{HEADER},agent\na,quiz,Café, or tea?,007,", "no stray ',' has moved cells along"),
        (f'{HEADER}\na,quiz,"Say,x\nb,quiz,Write 5",y', "a cell that seems to hold whole rows (row 2)."),
        (one_row(expected="#NAME?"), "a spreadsheet may have changed the text (row 2)."),
        (one_row(expected="'=1"), "was taken off (row 2)."),
    ],
)
def test_whatever_was_left_out_or_is_doubtful_gets_a_note(content, said):
    reading = read(content)
    [note] = reading.notes
    assert said in note
    assert (len(reading.tasks), reading.problems) == (1, [])


def test_an_id_is_used_once_in_a_class():
    assert len(documents([TASK, TASK, TASK | {"task_class": "other"}])) == 2
    assert problem([TASK, TASK | {"size": "small"}]) == (
        "Task 2: id: Task 1 and Task 2 are different tasks with the same id, “a”, in quiz."
    )
    assert "give each an id" in problem([TASK | {"id": None}, TASK | {"id": None, "agent": "other"}])


def test_a_file_has_limits(monkeypatch):
    assert "larger than 64 MiB" in problem(b" " * (files.MAX_BYTES + 1))
    monkeypatch.setattr(files, "MOST_TASKS", 2)
    assert documents([TASK] * 2) == [TASK]
    assert "more than 2 tasks" in problem([TASK] * 3)


def test_a_form_gets_every_problem_by_its_column():
    with pytest.raises(sheet.Invalid) as raised:
        sheet.task_from({"request": "{", "check": "numeric", "expected": "many", "other": "x"})
    assert set(raised.value.by_column) == {"task_class", "request", "expected"}
    with pytest.raises(sheet.Invalid) as raised:
        sheet.task_from({"task_class": "quiz", "expected": "x"})
    assert raised.value.by_column == {"": "Give an instruction, or a whole request."}


def test_only_a_csv_file_guards_text_that_looks_like_a_formula():
    task = TaskSpec(**TASK | {"instruction": "=1+1", "material": "'@home"})
    assert sheet.cells_of(task)["instruction"] == "=1+1"
    header, row = csv.reader(io.StringIO(written([task], "csv")))
    assert header == ["\ufeffid", *sheet.COLUMNS[1:]]
    assert row[2:4] == ["'=1+1", "''@home"]


def test_fingerprints_do_not_change():
    assert read([TASK]).tasks[0].fingerprint() == "17926af63830ca56226777dd75941162"


AWKWARD = [*"'\"=+-@|,;[]{}\\ \t\r\n\x1c\x85\u2028\ufeffé😀a01.", "sep=", "1,234", "null", "expected"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join) | st.text()
words = texts.filter(lambda text: text.strip() and "\0" not in text)
lines = words.filter(str.isprintable)
numbers = st.decimals(-(10**9), 10**9, places=3) | st.sampled_from(["1E+3", "1.50", "-0", "1E-9", "1.234"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
objects = st.dictionaries(words, values, min_size=1, max_size=3)


def some(of):
    return st.lists(of, min_size=1, max_size=3)


def checks_of(kind, expected, **options):
    return st.fixed_dictionaries({"kind": st.just(kind), "expected": expected}, optional=options)


singles = st.one_of(
    checks_of("exact", words, match_case=st.booleans()),
    checks_of("contains", some(words | some(words)), forbidden=some(words), max_words=st.integers(1, 5000)),
    checks_of("regex", words),
    checks_of("numeric", numbers, tolerance=numbers.map(Decimal).map(abs)),
    checks_of("choice", st.just("a"), choices=some(words).map(lambda others: [*others, "A"])),
    checks_of("json", objects | st.lists(values, max_size=3), any_order=st.booleans()),
    checks_of("schema", st.fixed_dictionaries({"const": values})),
    checks_of(
        "tool_call", st.lists(st.fixed_dictionaries({"name": words, "arguments": objects}), max_size=2)
    ),
    checks_of("code", words.map(lambda text: f"if 1:\r\n\tassert f() == {text!r}")),
    checks_of("rubric", words),
)
prompts = st.fixed_dictionaries({"instruction": words}, optional={"material": words}) | objects.map(
    lambda extra: {"request": TOOLS | {"metadata": extra, "routing": {"agent": "hint"}}}
)


@st.composite
def tasks(draw):
    optional = {"id": lines, "size": lines, "agent": lines, "max_output_tokens": st.integers(1, 10**6)}
    fields = st.fixed_dictionaries({"check": singles | checks_of("all", some(singles))}, optional=optional)
    try:
        return TaskSpec(task_class="a-b_c", **draw(fields), **draw(prompts))
    except ValidationError:
        reject()


@pytest.mark.filterwarnings("ignore:Do not use the `random` module")  # `regex` does, to trim its cache
@settings(max_examples=300, suppress_health_check=[HealthCheck.too_slow])
@given(tasks())
def test_every_format_and_the_form_give_back_the_same_task(task):
    pair = [task, TaskSpec(**TASK | {"task_class": "other"})]
    for format in FORMATS:
        reading = read(written(pair, format))
        assert reading.problems == []
        assert [each.document() for each in reading.tasks] == [each.document() for each in pair]
        assert reading.tasks[0].fingerprint() == task.fingerprint()
    posted = {column: cell.replace("\n", "\r\n") for column, cell in sheet.cells_of(task).items()}
    assert sheet.task_from(sheet.cells_of(task)) == task
    assert sheet.task_from(posted) == task


@given(texts)
def test_the_formula_guard_is_reversible(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip(" ").startswith(tuple("=+-@\t\r"))


wild = values | st.floats() | st.sampled_from(["\0", "\ud800", {"\ud800": 1}, "numeric", "all", "tool_call"])


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from([*sheet.COLUMNS, "\ud800"]), wild, max_size=3), st.binary() | texts)
def test_bad_input_never_raises_and_what_is_read_can_be_stored(fields, junk):
    for content in ([BARE | {"expected": "x"} | fields], junk, f"{HEADER}\n{junk}"):
        reading = read(content)
        assert reading.tasks or reading.problems
        msgspec.json.encode([reading.notes, reading.problems])
        for task in reading.tasks:
            assert json.loads(msgspec.json.encode(task.document())) == task.document()
