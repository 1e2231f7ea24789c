from functools import cached_property

import msgspec
from django.db import models

from routing.backtest.report import Report

MOST_CALLS = 100_000
PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days"}


class Backtest(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    OPEN = (Status.QUEUED, Status.RUNNING)

    created_at = models.DateTimeField(auto_now_add=True)
    started_by = models.CharField(max_length=300)
    days = models.PositiveSmallIntegerField(choices=PERIODS)

    title = models.TextField()
    draft = models.JSONField()  # a `Draft`
    typed = models.TextField(blank=True)  # the form that it came from, as a query string
    differences = models.JSONField()  # each a field, its saved value and its value in the draft
    warning = models.TextField(blank=True)
    basis = models.CharField(max_length=64)  # the digest of the snapshot that the draft was compared with
    terms = models.BinaryField()  # `Terms`, until it ends

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    lease_until = models.DateTimeField(null=True)
    calls = models.PositiveIntegerField(default=0)
    decided = models.PositiveIntegerField(default=0)
    since = models.FloatField(null=True)  # when the oldest of its calls was made
    result = models.JSONField(null=True)  # a `Report`
    saved_by = models.CharField(max_length=300, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"backtest {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def is_capped(self) -> bool:
        return self.calls >= MOST_CALLS

    @cached_property
    def report(self) -> Report | None:
        return msgspec.convert(self.result, Report | None)
