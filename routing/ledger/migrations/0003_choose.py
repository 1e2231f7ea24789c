from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_totals_by_cut"),
    ]

    operations = [
        migrations.AddField(
            model_name="earlyoutcome",
            name="call_json",
            field=models.TextField(default="{}"),
        ),
        migrations.AddField(
            model_name="total",
            name="reported_cost",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="earlyoutcome",
            name="passed",
            field=models.BooleanField(null=True),
        ),
    ]
