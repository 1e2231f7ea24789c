from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("task_class", models.CharField(max_length=64)),
                ("requested", models.CharField(max_length=300)),
                ("model", models.CharField(max_length=200)),
                ("provider", models.CharField(max_length=50)),
                ("key", models.CharField(max_length=100)),
                ("agent", models.CharField(max_length=300)),
                ("mode", models.CharField(max_length=10)),
                ("reason", models.CharField(max_length=40)),
                ("id", models.CharField(max_length=24, primary_key=True, serialize=False)),
                ("status", models.CharField(max_length=10)),
                ("record_json", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task_class", models.CharField(max_length=64)),
                ("requested", models.CharField(max_length=300)),
                ("model", models.CharField(max_length=200)),
                ("provider", models.CharField(max_length=50)),
                ("key", models.CharField(max_length=100)),
                ("agent", models.CharField(max_length=300)),
                ("mode", models.CharField(max_length=10)),
                ("reason", models.CharField(max_length=40)),
                ("day", models.DateField()),
                ("decisions", models.BigIntegerField()),
                ("routed", models.BigIntegerField()),
                ("changed", models.BigIntegerField()),
                ("failed", models.BigIntegerField()),
                ("refused", models.BigIntegerField()),
                ("cost", models.BigIntegerField()),
                ("saving", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "day",
                            "task_class",
                            "requested",
                            "model",
                            "provider",
                            "key",
                            "agent",
                            "mode",
                            "reason",
                        ),
                        name="one_total_per_day",
                    )
                ],
            },
        ),
    ]
