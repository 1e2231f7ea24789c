"""Every kind of file that can be imported: as people save it, damaged, and exported again."""

import gzip
import io
import json
from contextlib import contextmanager
from datetime import date
from zipfile import ZipFile

import msgspec
import pytest
import tomli_w
from django.core.exceptions import ValidationError
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from benchmark.models import Task
from benchmark.tasks import files, store
from console.accounts.models import Change
from console.actions import config, evidence, problems, providers, tasks
from models_registry.catalogue import store as catalogue
from models_registry.files.dates import day_in
from models_registry.models import Score
from tests.support.rows import model, provider, score

pytestmark = pytest.mark.django_db

TASKS = [
    {"id": "a", "task_class": "quiz", "instruction": "Café?", "check": {"kind": "numeric", "expected": 1.5}},
    {"id": "b", "task_class": "quiz", "instruction": "Tea?", "max_output_tokens": 9, "expected": "No"},
]
SHEET = [
    ["id", "task_class", "instruction", "expected"],
    [1, "quiz", "Café?", 1.5],
    [2, "quiz", "Tea?", "No"],
]
SCORES = {
    "scores": [score(name, measured_on="2025-11-23", cost_per_success_usd=0.5) for name in ("café", "b")]
}
PRICES = {
    name: {"litellm_provider": "test", "max_input_tokens": 9, "deprecation_date": "2025-11-23"}
    | {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6, "successor_model": "c"}
    for name in ("café", "b")
}
CONFIG = {
    "providers": [provider(timeout_seconds=9, discount_percent=5)],
    "models": [model("café", retires_on="2025-11-23"), model("b", quality_tier=2)],
    "aliases": [{"name": "usual", "model": "b"}],
    "policies": [{"name": "thrift", "when": {"agent": "faq"}, "max_cost_usd": 0.5}],
    "budgets": [{"monthly_usd": 500, "requests_per_minute": 9}],
    "routing": {"default_bar": 0.8, "classes": {"quiz": {"pin": "b"}}},
}


def as_json(document):
    return json.dumps(document, indent=1, ensure_ascii=False)


def export_tasks():
    return "".join(files.write(store.documents_of(store.listed("own")), "csv")).encode()


def export_evidence():
    return msgspec.json.Encoder(decimal_format="number").encode(evidence.export_scores(published=False))


def export_catalogue():
    kept = catalogue.CatalogueUpdate.objects.first()
    return kept and catalogue.unpack(bytes(kept.packed)).price_lists


# Each has its import, its export, a sample, and the way to write one.
KINDS = {
    "tasks": (lambda raw: tasks.import_tasks("test", tasks.preview(raw)), export_tasks, TASKS, as_json),
    "evidence": (lambda raw: evidence.import_scores("test", raw, False), export_evidence, SCORES, as_json),
    "config": (
        lambda raw: config.apply("test", raw),
        lambda: config.export().encode(),
        CONFIG,
        tomli_w.dumps,
    ),
    "catalogue": (
        lambda raw: providers.refresh_catalogue("test", "p", raw),
        export_catalogue,
        PRICES,
        as_json,
    ),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def without_the_shipped_figures(db, monkeypatch):
    Score.objects.all().delete()
    monkeypatch.setattr(catalogue, "shipped", lambda: catalogue.Catalogue("shipped", date(2020, 1, 1), {}))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def sample(kind):
    *_, document, write = KINDS[kind]
    return write(document)


def outcome(kind, raw):
    """What an export then holds, or the complaint, which must have changed nothing."""
    load, export, *_ = KINDS[kind]
    with undone():
        before = export(), Change.objects.count()
        try:
            load(raw.encode() if isinstance(raw, str) else raw)
        except ValidationError as error:
            assert (export(), Change.objects.count()) == before
            said = problems.one_line(error)
            assert said.strip() and "<class" not in said
            return said
        return export()


@each_kind
def test_a_file_saved_on_windows_gives_the_same_result(kind):
    clean, text = outcome(kind, sample(kind)), sample(kind).replace("\n", "\r\n")
    assert not isinstance(clean, str)
    for encoding in ("utf-8-sig", "utf-16", "windows-1252"):
        assert outcome(kind, text.encode(encoding)) == clean


def test_a_configuration_that_is_not_unicode_gets_a_warning():
    _, warnings = config.apply("test", sample("config").encode("windows-1252"))
    assert "Read as Windows-1252" in warnings[0]


@pytest.mark.parametrize("kind", ["evidence", "config", "catalogue"])
def test_a_date_may_be_spelt_in_any_way_that_has_one_meaning(kind):
    assert outcome(kind, sample(kind).replace("2025-11-23", "23/11/2025")) == outcome(kind, sample(kind))
    said = outcome(kind, sample(kind).replace("2025-11-23", "01/02/2025"))
    assert (
        "“01/02/2025” can be read in two ways. Write it as year-month-day: 2025-01-02 or 2025-02-01" in said
    )


def test_the_spellings_of_a_date():
    same = [
        "2025/9/23",
        "20250923",
        "23.09.2025",
        "9-23-2025",
        "23 Sept. 2025",
        "23-SEP-2025",
        "9/23/2025 2:05 PM",
    ]
    same += ["Tuesday, September 23rd, 2025", "2025-09-23T23:00:00-05:00", "Tue, 23 Sep 2025 10:00:00 GMT"]
    assert {day_in(each) for each in same} == {date(2025, 9, 23)}
    assert (day_in("05/05/2025"), day_in("2025.01.02")) == (date(2025, 5, 5), date(2025, 1, 2))
    for unclear in ("23/09/25", "September 2025", "2025-23-09", "31/02/2025", 45923, "today"):
        with pytest.raises(ValueError, match="year-month-day"):
            day_in(unclear)


@pytest.mark.parametrize(
    ("kind", "proper", "other"),
    [
        ("evidence", '"scores"', '"Scores"'),
        ("evidence", '"task_class"', '"Task Class"'),
        ("evidence", '"output"', '"OUTPUT"'),
        ("config", "base_url", "baseUrl"),
        ("config", "[[models]]", "[[Models]]"),
    ],
)
def test_a_field_may_be_named_in_any_letter_case(kind, proper, other):
    assert proper in sample(kind)
    assert outcome(kind, sample(kind).replace(proper, other)) == outcome(kind, sample(kind))


@pytest.mark.parametrize(
    ("kind", "old", "new", "said"),
    [
        ("evidence", "0.98", "0,98", "Line 12: This is not valid JSON: a number has a comma in it"),
        ("evidence", '"b"', "“b”", "a quotation mark is curly"),
        ("evidence", '"b"', '"b", "model": "c"', "scores[2]: The key “model” is there more than once."),
        ("evidence", '"b"', '"b", "Model": "c"', "scores[2].model: This is there more than once."),
        ("evidence", '"b"', r'"\ud800"', "scores[2].model: This holds half of a character"),
        ("config", '"thrift"', r'"\u0000"', "policies[1].name: This holds a NUL character"),
        ("tasks", "[", "// From May\n[", "Line 1: This is not valid JSON: it cannot have comments"),
        ("tasks", "[", "```json\n[", "as Markdown does"),
        ("catalogue", ": 9", ': "n/a"', "n/a is not a number of tokens"),
        ("config", "0.8", "0,8", "a number has a comma in it; write it as 1234.5 (at line"),
        ("config", "= 0.8", "=\xa00.8", "a space is not a plain one"),
        ("config", '"2025-11-23"', "23.11.2025", "a date or a version needs quotation marks"),
    ],
)
def test_a_slip_is_named(kind, old, new, said):
    assert said in outcome(kind, sample(kind).replace(old, new))


@each_kind
def test_a_blank_file_is_refused(kind):
    assert "The file is empty" in outcome(kind, b"\xef\xbb\xbf\r\n")


ODD_BYTES = [
    b"",
    b"\0",
    b"\xff",
    b"\\ud800",
    b"\\u0000",
    b"9" * 30,
    b"e999",
    b"\n",
    b'"',
    b",",
    b"-",
    b"[",
    b"{",
]
ODD_VALUES = [
    "",
    " ",
    "\0",
    "x" * 300,
    -1,
    0,
    2**63,
    10**400,
    1e308,
    float("nan"),
    True,
    [],
    [[]],
    {},
    {"": {}},
]


@st.composite
def spliced(draw, raw):
    start = draw(st.integers(0, len(raw)))
    end = start + draw(st.sampled_from([0, 1, 5, len(raw)]))
    return raw[:start] + draw(st.sampled_from(ODD_BYTES) | st.binary(max_size=4)) + raw[end:]


@st.composite
def with_an_odd_value(draw, value, depth=0):
    if not isinstance(value, dict | list) or (depth and draw(st.integers(0, 7)) == 7):
        return draw(st.sampled_from(ODD_VALUES))
    copy = value.copy()
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[place] = draw(with_an_odd_value(value[place], depth + 1))
    return copy


@each_kind
@settings(max_examples=20)
@given(data=st.data())
def test_any_bytes_are_imported_whole_or_change_nothing_and_get_a_message(kind, data):
    *_, document, write = KINDS[kind]
    outcome(
        kind, data.draw(with_an_odd_value(document).map(write) | spliced(sample(kind).encode()) | st.binary())
    )


def workbook_parts():
    book, saved = Workbook(), io.BytesIO()
    for row in SHEET:
        book.active.append(row)
    book.save(saved)
    with ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}


def zipped(parts):
    saved = io.BytesIO()
    with ZipFile(saved, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


PARTS = workbook_parts()
damaged_parts = st.sampled_from(list(PARTS)).flatmap(
    lambda name: spliced(PARTS[name]).map(lambda content: zipped(PARTS | {name: content}))
)


@settings(max_examples=20)
@given(damaged_parts | spliced(zipped(PARTS)))
@example(zipped(PARTS))
def test_a_damaged_workbook_is_imported_whole_or_not_at_all(raw):
    with undone():
        preview = tasks.preview(raw)
        if not preview.reading.problems:
            tasks.import_tasks("test", preview)
        assert Task.of("own").count() == (0 if preview.reading.problems else 2)


@settings(max_examples=20)
@given(spliced(gzip.compress(as_json(PRICES).encode(), mtime=0)))
def test_a_damaged_gzip_file_is_read_whole_or_refused(raw):
    try:
        assert catalogue.read(raw, "p.gz", date.min)[0].size == 2
    except catalogue.CatalogueError as error:
        assert "gzip" in str(error) or "empty" in str(error)


names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
shares, counts = st.floats(0, 1), st.integers(1, 10**6)
usd = st.decimals(0, 999, places=6).map(str)
days = st.dates(date(2000, 1, 1), date(2025, 1, 1)).map(str)


def several(make, **fields):
    entries = st.lists(st.fixed_dictionaries({}, optional=fields), min_size=1, max_size=3)
    return st.tuples(names, entries).map(
        lambda drawn: [make(f"{drawn[0]}-{number}") | each for number, each in enumerate(drawn[1])]
    )


VARIED = {
    "tasks": several(lambda name: TASKS[1] | {"id": name}, material=names, expected=names, agent=names),
    "evidence": several(
        score,
        quality=shares,
        tasks=counts,
        cost_per_success_usd=usd,
        measured_on=days,
        task_set=st.just("own"),
    ).map(lambda scores: {"scores": scores}),
    "config": st.fixed_dictionaries(
        {
            "providers": st.just([provider()]),
            "models": several(
                model,
                usd_per_mtok_in=usd,
                context=counts,
                retires_on=days,
                family=names,
                enabled=st.booleans(),
            ),
            "policies": several(
                lambda name: {"name": name, "cache": True}, when=st.fixed_dictionaries({"agent": names})
            ),
            "routing": st.fixed_dictionaries({}, optional={"default_bar": shares}),
        }
    ),
}


@pytest.mark.parametrize("kind", VARIED)
@settings(max_examples=8)
@given(data=st.data())
def test_an_export_imported_elsewhere_exports_the_same(kind, data):
    exported = outcome(kind, KINDS[kind][-1](data.draw(VARIED[kind])))
    assert isinstance(exported, bytes)
    meaning = json.loads if kind == "evidence" else bytes  # where 0 may come back as 0.0
    assert meaning(outcome(kind, exported)) == meaning(exported)
