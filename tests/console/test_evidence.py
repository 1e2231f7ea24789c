import json

import msgspec
import pytest
from django.core.exceptions import ValidationError

from console.actions import evidence, problems
from models_registry.models import Score
from tests.support.actions import apply, import_scores
from tests.support.rows import model, provider, score

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def without_the_shipped_figures(db):
    Score.objects.all().delete()


def test_an_export_imports_as_itself_and_leaves_published_figures_out():
    import_scores(score("a", cost_per_success_usd=0.00012), score("b", task_set="own", latency_ms_p95=None))
    import_scores(score("c"), published=True)
    exported = evidence.export_scores(published=False)
    evidence.import_scores("test", msgspec.json.encode(exported), published=False)
    assert evidence.export_scores(published=False) == exported
    assert ([each["model"] for each in exported["scores"]], Score.objects.count()) == (["a", "b"], 3)


def test_importing_a_measurement_again_corrects_it():
    import_scores(score("a", 0.9))
    import_scores(score("a", 0.6))
    assert Score.objects.get().quality == 0.6


def test_a_models_name_stands_for_its_family():
    apply(providers=[provider()], models=[model("small", family="tiny")])
    assert [each.family for each in import_scores(score("local/small"))] == ["tiny"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (score("b", 96), "scores[2].quality"),
        (score("b", True), "scores[2].quality"),
        (score("b", measured_on="2026-12-011"), "year-month-day"),
        (score("b", tasks=0), "scores[2].tasks"),
        (score("b", age=-5), "scores[2].measured_on: This date is in the future"),
        (score("b", measured_on="01/02/2026"), "year-month-day"),
        (score("b", suite_version="latest"), "scores[2].suite_version"),
        (score("a", 0.5), "scores[2]: An earlier entry gives other figures"),
        ({"model": "b"}, "scores[2].task_class: This is required"),
    ],
)
def test_an_invalid_file_imports_nothing_and_names_the_place(entry, said):
    with pytest.raises(ValidationError) as raised:
        import_scores(score("a"), entry)
    assert said in problems.one_line(raised.value)
    assert not Score.objects.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    evidence.import_scores("test", json.dumps({"scores": [score("a")]}).encode(encoding), published=False)
    assert Score.objects.get().tasks == 400
