import csv
import json
from importlib.resources import files

import plotly.graph_objects
import pytest

from benchmark.results.league import League
from console.actions import evidence
from tests.support.actions import apply, import_scores
from tests.support.bench import decision_for, import_tasks, run_to_end, sums
from tests.support.rows import model, score


@pytest.fixture
def league(school, client, key_for):
    apply(
        models=[
            model(key, price, price)
            for key, price in {"=new<b>": 0.3, "old": 0.2, "barred": 0.4, "poor": 5}.items()
        ]
    )
    apply(routing={"exclude_models": ["barred"]})
    import_scores(
        score("dear", 0.99),
        score("cheap", 0.95, cost_per_success_usd=0.0007),
        score("cheap", 0.5, age=30),
        score("tiny", 0.6),
        score("=new<b>", 0.9, tasks=20),
        score("old", age=200),
        score("barred", 0.93),
        score("poor", 0.7),
    )
    import_scores(score("tiny", 0.99), score("unheard-of"), published=True)
    headers = key_for("analyst")
    return lambda query="": client.get(f"/api/v1/benchmark{query}", headers=headers)


def test_each_row_has_the_routers_verdict_and_its_pick_is_marked(league):
    [table] = league().json()["classes"]
    rows = {(row["model"], row["source"]): row for row in table["rows"]}
    assert {name: (row["verdict"], row["counts"]) for name, row in rows.items()} == {
        ("dear", "standard"): ("proven", True),
        ("cheap", "standard"): ("proven", True),
        ("barred", "standard"): ("proven", True),
        ("=new<b>", "standard"): ("unproven", True),
        ("old", "standard"): ("stale", True),
        ("poor", "standard"): ("below_bar", True),
        ("tiny", "standard"): ("below_bar", True),
        ("tiny", "published"): ("proven", False),
    }
    assert [row["model"] for row in table["rows"] if row["picked"]] == [table["picked"]] == ["cheap"]
    assert decision_for("dear", "extraction").chosen == "local/cheap"
    assert rows["barred", "standard"]["explanation"] == "It is excluded."
    assert rows["=new<b>", "standard"]["more_tasks"] > 50
    assert {row["model"] for row in table["rows"] if row["on_frontier"]} == {
        "tiny",
        "=new<b>",
        "barred",
        "cheap",
        "dear",
    }
    cheap = rows["cheap", "standard"]
    assert 0.9 < cheap["lower_bound"] < cheap["quality"] < cheap["upper_bound"] < 0.98
    assert (cheap["cost_per_success_usd"], cheap["cost_per_task_usd"], cheap["age_days"]) == (
        0.0007,
        0.0007,
        1,
    )


def test_the_csv_has_the_same_rows_and_a_name_stays_text(league):
    rows = list(csv.DictReader(league("?format=csv&task_class=extraction").getvalue().decode().splitlines()))
    assert len(rows) == 8 and "'=new<b>" in {row["model"] for row in rows}
    assert league("?task_class=other").json()["classes"] == []


def test_the_chart_is_a_valid_figure_and_only_its_page_allows_inline_styles(league, sign_in):
    client = sign_in("analyst")
    page = client.get("/league/")
    figure = plotly.graph_objects.Figure(json.loads(page.context["figure"]))
    assert list(figure.data[0].y) == [0.6, 0.9, 0.93, 0.95, 0.99]
    assert "<b>" not in page.context["figure"] + page.text
    assert "unsafe-inline" in page["Content-Security-Policy"]
    assert "unsafe-inline" not in client.get("/runs/")["Content-Security-Policy"]


def test_an_analyst_sees_runs_without_any_task_or_answer(school, sign_in):
    import_tasks(sums(30))
    run = run_to_end(plan="full")
    client = sign_in("analyst")
    for url in ("/runs/", f"/runs/{run.pk}/", "/league/", "/api/v1/benchmark"):
        text = client.get(url).text
        assert "sums" in text and "What is" not in text and "No idea" not in text


def test_the_shipped_figures_appear_with_their_model_and_are_a_valid_evidence_file(school):
    assert League().tables() == []
    apply(models=[model("SmolLM2-360M-Instruct")])
    assert {row.stored.source for table in League().tables() for row in table.rows} == {"published"}
    stored = evidence.export_scores(published=True)
    evidence.import_scores("test", (files("benchmark") / "published.json").read_bytes(), published=True)
    assert evidence.export_scores(published=True) == stored
