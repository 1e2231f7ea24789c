from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def keep_the_last_tests(apps: Apps, schema_editor: object) -> None:
    checks = apps.get_model("models_registry", "Check").objects
    providers: Any = apps.get_model("models_registry", "Provider")
    for provider in providers.objects.exclude(tested_at=None):
        checks.create(provider=provider, at=provider.tested_at, error=provider.test_error)


class Migration(migrations.Migration):
    dependencies = [("models_registry", "0002_scores_from_runs")]

    operations = [
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("latency_ms", models.PositiveIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=200)),
                ("answered", models.BooleanField(default=True)),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checks",
                        to="models_registry.provider",
                    ),
                ),
            ],
            options={"ordering": ["at", "pk"]},
        ),
        migrations.RunPython(keep_the_last_tests, migrations.RunPython.noop),
        migrations.RemoveField("provider", "test_error"),
        migrations.RenameField("provider", "tested_at", "check_begun_at"),
    ]
