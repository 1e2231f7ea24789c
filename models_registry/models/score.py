from django.db import models

from models_registry.models.model import Model


class Score(models.Model):
    """One measurement of a model family on a task class. Older ones are kept; the newest counts."""

    class Source(models.TextChoices):
        OWN = "own"
        STANDARD = "standard"
        PUBLISHED = "published"

    class Hold(models.TextChoices):
        UNCONFIRMED = "unconfirmed"  # its judged grades await a person, so the router does not see it
        OUTDATED = "outdated"  # its tasks have changed, or unconfirmed results refute it, so it is stale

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
    measured_since = models.DateField(null=True)  # its oldest result, if runs on several days add up to it
    run = models.PositiveBigIntegerField(default=0)  # the last one that added to it; 0 if it was imported
    hold = models.CharField(max_length=12, choices=Hold, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task_class", "family", "source", "suite_version", "measured_on", "run"],
                name="one_score_per_measurement",
            )
        ]

    def __str__(self) -> str:
        return f"{self.family} on {self.task_class} ({self.source})"

    @classmethod
    def relevant(cls) -> models.QuerySet[Score]:
        """Published figures of models that are not in the registry would only be in the way."""
        strangers = ~models.Q(family__in=Model.objects.values("family"))
        return cls.objects.exclude(strangers, source=cls.Source.PUBLISHED)
