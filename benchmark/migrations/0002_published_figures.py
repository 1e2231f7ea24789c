import json
from pathlib import Path

from django.apps.registry import Apps
from django.db import migrations

FIGURES = Path(__file__).parents[1] / "published.json"


def load(apps: Apps, schema_editor: object) -> None:
    """Newer figures need a migration of their own that does the same."""
    scores = apps.get_model("models_registry", "Score").objects
    for entry in json.loads(FIGURES.read_text())["scores"]:
        identity = {name: entry.pop(name) for name in ("task_class", "suite_version", "measured_on")}
        scores.get_or_create(source="published", family=entry.pop("model"), **identity, defaults=entry)


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0001_initial"), ("models_registry", "0002_scores_from_runs")]

    operations = [migrations.RunPython(load, migrations.RunPython.noop)]
