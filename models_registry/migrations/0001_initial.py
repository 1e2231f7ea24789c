import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import models_registry.models.model
import models_registry.models.provider
import models_registry.validators


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="CatalogueUpdate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Model",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^\\x00-\\x1f\\x7f]*\\Z", "Use one line of plain text."
                            ),
                            models_registry.validators.not_auto,
                        ],
                    ),
                ),
                ("enabled_at", models.DateTimeField(blank=True, null=True)),
                ("listed", models.BooleanField(blank=True, null=True)),
                (
                    "usd_per_mtok_in",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=11,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="input",
                    ),
                ),
                (
                    "usd_per_mtok_out",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=11,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="output",
                    ),
                ),
                (
                    "usd_per_mtok_cached",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=11,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="cached input",
                    ),
                ),
                (
                    "usd_per_mtok_cache_write",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=11,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="cache write",
                    ),
                ),
                ("long_context", models.JSONField(blank=True, default=list)),
                (
                    "context",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                (
                    "max_output",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                (
                    "capabilities",
                    models.JSONField(
                        blank=True,
                        default=models_registry.models.model.assumed_capabilities,
                        validators=[models_registry.validators.capabilities],
                    ),
                ),
                ("retires_on", models.DateField(blank=True, null=True)),
                ("successor", models.CharField(blank=True, max_length=200)),
                (
                    "quality_tier",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                    ),
                ),
                (
                    "latency_tier",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                    ),
                ),
                (
                    "family",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^\\x00-\\x1f\\x7f]*\\Z", "Use one line of plain text."
                            )
                        ],
                    ),
                ),
                ("discovered", models.JSONField(blank=True, default=dict)),
                ("overrides", models.JSONField(blank=True, default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=50,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]*\\Z", "Use letters, digits, dots, - and _."
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=models_registry.models.provider.kind_labels, max_length=30),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[models_registry.validators.base_url],
                        verbose_name="base URL",
                    ),
                ),
                ("sealed_api_key", models.TextField(blank=True)),
                ("api_key_set_at", models.DateTimeField(blank=True, null=True)),
                (
                    "api_key_env",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Z_][A-Z0-9_]*\\Z",
                                "Give the name of an environment variable, in capitals, and not the key itself.",
                            )
                        ],
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        blank=True,
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^\\x00-\\x1f\\x7f]*\\Z", "Use one line of plain text."
                            )
                        ],
                    ),
                ),
                ("price_list", models.CharField(blank=True, max_length=60)),
                (
                    "timeout_seconds",
                    models.FloatField(
                        default=300,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="time-out (seconds)",
                    ),
                ),
                ("tested_at", models.DateTimeField(blank=True, null=True)),
                ("test_error", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=251,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^\\x00-\\x1f\\x7f]*\\Z", "Use one line of plain text."
                            ),
                            models_registry.validators.not_auto,
                        ],
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliases",
                        to="models_registry.model",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="model",
            name="provider",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="models",
                to="models_registry.provider",
            ),
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("family", models.CharField(max_length=200)),
                ("task_class", models.CharField(max_length=64)),
                (
                    "source",
                    models.CharField(
                        choices=[("own", "Own"), ("standard", "Standard"), ("published", "Published")],
                        max_length=10,
                    ),
                ),
                ("quality", models.FloatField()),
                ("tasks", models.PositiveIntegerField()),
                ("tokens", models.JSONField()),
                ("latency_ms_p95", models.FloatField(null=True)),
                ("cost_per_success_usd", models.DecimalField(decimal_places=12, max_digits=18, null=True)),
                ("suite_version", models.CharField(max_length=40)),
                ("measured_on", models.DateField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("task_class", "family", "source", "suite_version", "measured_on"),
                        name="one_score_per_measurement",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="model",
            constraint=models.UniqueConstraint(
                fields=("provider", "key"),
                name="one_row_per_model",
                violation_error_message="This provider already has a model with that key.",
            ),
        ),
    ]
