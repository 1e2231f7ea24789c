from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import msgspec
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from models_registry.credentials import unseal
from models_registry.prices import Usage
from models_registry.validators import one_line
from routing.capture.call import Content


class Capture(models.Model):
    """How one agent's calls are captured. Switching it off keeps what it has."""

    agent = models.CharField(
        max_length=200,
        unique=True,
        validators=[one_line],
        error_messages={"unique": "This agent has capture settings already. Edit those."},
    )
    enabled = models.BooleanField(default=True)
    sample_percent = models.FloatField(
        "sample rate", default=10, validators=[MinValueValidator(0.01), MaxValueValidator(100)]
    )
    max_calls = models.PositiveIntegerField(
        "maximum count", default=2000, validators=[MinValueValidator(1), MaxValueValidator(100_000)]
    )
    retention_days = models.PositiveIntegerField(
        "retention", default=30, validators=[MinValueValidator(1), MaxValueValidator(365)]
    )
    # Calls decided on earlier controls were in flight when everything was deleted, so they are not stored.
    since_revision = models.BigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["agent"]

    def __str__(self) -> str:
        return f"of the agent {self.agent}"

    def oldest_kept(self) -> datetime:
        return timezone.now() - timedelta(days=self.retention_days)

    def is_full(self) -> bool:
        return self.calls.count() >= self.max_calls

    def state(self) -> dict[str, Any]:
        names = ("enabled", "sample_percent", "max_calls", "retention_days")
        return {name: getattr(self, name) for name in names}


class CapturedCall(models.Model):
    """Whatever else holds its text must refer to it with CASCADE, so that deleting it deletes that too."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="calls", db_index=False)
    decision = models.CharField(max_length=24, unique=True)
    at = models.DateTimeField()
    conversation = models.CharField(max_length=32)
    task_class = models.CharField(max_length=64, blank=True)
    model = models.TextField()
    requested = models.TextField(blank=True)
    key = models.TextField(blank=True)
    env = models.TextField(blank=True)
    tokens = models.JSONField()
    cost = models.BigIntegerField()
    latency_ms = models.PositiveIntegerField(null=True)
    sealed = models.TextField()  # last, so that SQLite reads the other columns without it

    class Meta:
        indexes = [models.Index(fields=["capture", "at"]), models.Index(fields=["capture", "conversation"])]

    def __str__(self) -> str:
        return self.decision

    @property
    def usage(self) -> Usage:
        return msgspec.convert(self.tokens, Usage)

    @cached_property
    def content(self) -> Content | None:
        """None if it was sealed with another key."""
        text = unseal(self.sealed)
        return msgspec.json.decode(text, type=Content) if text else None


class ErasedConversation(models.Model):
    """A later call would bring a deleted conversation back, as its history."""

    capture = models.ForeignKey(Capture, models.CASCADE, related_name="erased", db_index=False)
    conversation = models.CharField(max_length=32)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["capture", "conversation"], name="erased_once")]

    def __str__(self) -> str:
        return self.conversation
