from django.db import models

DIMENSIONS = ("task_class", "requested", "model", "provider", "key", "agent", "mode", "reason")
MEASURES = ("decisions", "routed", "changed", "failed", "refused", "cost", "saving")


class Dimensions(models.Model):
    task_class = models.CharField(max_length=64)
    requested = models.CharField(max_length=300)  # the ID of the model that the caller named
    model = models.CharField(max_length=200)  # the key of the one that served, or that was last tried
    provider = models.CharField(max_length=50)
    key = models.CharField(max_length=100)
    agent = models.CharField(max_length=300)
    mode = models.CharField(max_length=10)
    reason = models.CharField(max_length=40)

    class Meta:
        abstract = True


class Entry(Dimensions):
    """One call. The record is the truth; the other columns are there to search by."""

    id = models.CharField(primary_key=True, max_length=24)
    status = models.CharField(max_length=10)
    record_json = models.TextField()

    def __str__(self) -> str:
        return self.id


class DailyTotal(Dimensions):
    """The entries of one day in UTC that agree in every dimension, added up. Money is in picodollars."""

    day = models.DateField()
    decisions = models.BigIntegerField()
    routed = models.BigIntegerField()
    changed = models.BigIntegerField()
    failed = models.BigIntegerField()
    refused = models.BigIntegerField()
    cost = models.BigIntegerField()
    saving = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", *DIMENSIONS], name="one_total_per_day")]

    def __str__(self) -> str:
        return str(self.day)
