from django.db import models


class Score(models.Model):
    """One measurement of a model family on a task class. Older ones are kept; the newest counts."""

    class Source(models.TextChoices):
        OWN = "own"
        STANDARD = "standard"
        PUBLISHED = "published"

    family = models.CharField(max_length=200)
    task_class = models.CharField(max_length=64)
    source = models.CharField(max_length=10, choices=Source)
    quality = models.FloatField()
    tasks = models.PositiveIntegerField()
    tokens = models.JSONField()
    latency_ms_p95 = models.FloatField(null=True)
    cost_per_success_usd = models.DecimalField(max_digits=18, decimal_places=12, null=True)
    suite_version = models.CharField(max_length=40)
    measured_on = models.DateField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task_class", "family", "source", "suite_version", "measured_on"],
                name="one_score_per_measurement",
            )
        ]

    def __str__(self) -> str:
        return f"{self.family} on {self.task_class} ({self.source})"
