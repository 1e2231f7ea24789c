import pytest

from benchmark.runs import caller, lifecycle
from tests.support.actions import apply
from tests.support.bench import pupil
from tests.support.rows import model, provider


@pytest.fixture
def school(db, upstream, monkeypatch):
    """Three models, of which the dearest is the baseline, and the router on with a bar of 80%."""
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(lifecycle, "BEAT_SECONDS", 0.02)
    apply(
        providers=[provider(base_url=upstream.url)],
        models=[model("tiny", 0.1, 0.2), model("cheap", 1, 2), model("dear", 10, 20)],
        routing={"mode": "on", "default_bar": 0.8},
    )
    upstream.scripts = {"tiny": pupil(30), "cheap": pupil(96), "dear": pupil(100)}
    return upstream
