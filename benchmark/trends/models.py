import uuid
from typing import Any

from django.db import models
from django.utils import timezone

from benchmark.models import Run, TaskSet
from models_registry import credentials, validators
from models_registry.models import Score
from routing.scoring.sentences import percent

SOURCES = {"own": "on your tasks", "standard": "on the standard suite", "published": "in published figures"}


class Flag(models.Model):
    """A measurement that was worse or slower than those before it, beyond noise."""

    IDENTITY = ("task_class", "source", "family", "suite_version", "kind", "measured_on", "run")

    task_class = models.CharField(max_length=64)
    source = models.CharField(max_length=10, choices=Score.Source)
    family = models.CharField(max_length=200)
    suite_version = models.CharField(max_length=40)
    kind = models.CharField(max_length=10)  # worse or slower
    measured_on = models.DateField()
    run = models.PositiveBigIntegerField()  # 0 if the score was imported

    measure = models.CharField(max_length=10)  # quality, median or p95
    before = models.FloatField()
    after = models.FloatField()
    tasks = models.PositiveIntegerField()
    standing = models.BooleanField()  # the model has not recovered since
    withdrawn = models.BooleanField(default=False)  # its results were corrected, or count no more
    dismissed_by = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["-measured_on", "-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["task_class", "source", "family", "suite_version", "kind", "measured_on", "run"],
                name="one_flag_per_measurement",
            )
        ]

    def __str__(self) -> str:
        return f"the flag on {self.family} in {self.task_class}"

    @property
    def identity(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.IDENTITY)

    @property
    def is_open(self) -> bool:
        return self.standing and not self.dismissed_by

    @property
    def sentence(self) -> str:
        how = (
            f"it passed {percent(self.after)} of {self.tasks:,} tasks, down from {percent(self.before)}"
            if self.kind == "worse"
            else f"its {self.measure} latency is {self.after:,.0f} ms, up from {self.before:,.0f} ms"
        )
        return f"{self.family} has become {self.kind} in {self.task_class}: {SOURCES[self.source]} {how}."

    def facts(self) -> dict[str, Any]:
        """For the webhook and the REST API."""
        plain = ("kind", "task_class", "source", "suite_version", "measure", "before", "after", "tasks")
        return (
            {"text": self.sentence, "model": self.family}
            | {name: getattr(self, name) for name in plain}
            | {"measured_on": self.measured_on.isoformat(), "run": self.run or None}
        )


class Renewal(models.Model):
    """A run that started by itself. Each names the one before it, so of two schedulers only one succeeds."""

    run = models.OneToOneField(Run, models.PROTECT, related_name="renewal")
    follows = models.PositiveBigIntegerField(unique=True)  # 0 for the first

    def __str__(self) -> str:
        return f"automatic run {self.run_id}"

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(trigger.get_cause_display() for trigger in self.triggers.all()))


class Trigger(models.Model):
    """One reason to measure one family in one class. It is kept, so that it cannot arise again."""

    class Cause(models.TextChoices):
        """The most urgent first."""

        VERSION = "version", "New version"
        STALE = "stale", "Going stale"
        PRICE = "price", "Price change"
        ENABLED = "enabled", "New model"
        UNPROVEN = "unproven", "Not yet proven"
        SCHEDULE = "schedule", "Schedule"

    cause = models.CharField(max_length=10, choices=Cause)
    task_class = models.CharField(max_length=64)
    family = models.CharField(max_length=200)
    occasion = models.CharField(max_length=100)  # what tells it from others of its cause

    model = models.CharField(max_length=251)  # the ID of the family's member that is to be asked
    task_set = models.CharField(max_length=10, choices=TaskSet)
    sentence = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    waiting = models.BooleanField(default=True, db_index=True)
    renewal = models.ForeignKey(Renewal, models.PROTECT, null=True, related_name="triggers")
    note = models.TextField(blank=True)  # why it waits, or why it needed no run
    needs = models.BigIntegerField(default=0)  # picodollars, when it last did not fit the cap
    priced_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["cause", "task_class", "family", "occasion"], name="one_trigger_per_occasion"
            )
        ]

    def __str__(self) -> str:
        return self.sentence

    @property
    def identity(self) -> tuple[str, str, str, str]:
        return self.cause, self.task_class, self.family, self.occasion


class Lookout(models.Model):
    """One row: the enabled models as the scheduler last saw them."""

    revision = models.BigIntegerField(default=-1)
    seen = models.JSONField(default=dict)  # their `Prices`, by ID

    def __str__(self) -> str:
        return f"as of revision {self.revision}"


class Webhook(models.Model):
    """One row at most: where flags are sent."""

    url = models.CharField("URL", max_length=2000, validators=[validators.base_url])
    sealed_secret = models.TextField(blank=True)
    secret_env = models.CharField(max_length=100, blank=True, validators=[validators.variable_name])
    secret_set_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return "the webhook"

    @property
    def secret(self) -> str | None:
        return credentials.unseal(self.sealed_secret)

    def set_secret(self, secret: str) -> None:
        if secret != self.secret:
            self.sealed_secret, self.secret_set_at = credentials.seal(secret), timezone.now()

    def state(self) -> dict[str, Any]:
        set_at = self.secret_set_at and self.secret_set_at.isoformat()
        return {"url": self.url, "secret_env": self.secret_env, "secret_set_at": set_at}


class Delivery(models.Model):
    """A flag on its way to the webhook. Every try has the same ID."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    flag = models.OneToOneField(Flag, models.CASCADE, related_name="delivery")
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # none once it is over
    tries = models.PositiveSmallIntegerField(default=0)
    delivered_at = models.DateTimeField(null=True)
    error = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return str(self.id)
