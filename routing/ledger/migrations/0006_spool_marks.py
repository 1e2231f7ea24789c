from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0005_agent_quarters"),
    ]

    operations = [
        migrations.CreateModel(
            name="SpoolMark",
            fields=[
                ("spool", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("machine", models.CharField(max_length=300)),
                ("oldest", models.FloatField()),
                ("noted_at", models.FloatField()),
            ],
        ),
    ]
