import msgspec
from django.db import models

from benchmark.runs.order import Order


class Run(models.Model):
    """The truth about a run. A worker holds it under a lease, and any other may take over once that ends."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        COMPLETED = "completed"
        CAPPED = "capped", "Cap reached"
        INCOMPLETE = "incomplete"
        CANCELLED = "cancelled"
        FAILED = "failed"

    OPEN = (Status.QUEUED, Status.RUNNING)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    terms = models.JSONField()  # an `Order`
    started_by = models.CharField(max_length=300)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)
    cancelling = models.BooleanField(default=False)
    lease = models.CharField(max_length=32, blank=True)
    lease_until = models.DateTimeField(null=True)

    # Picodollars. `booked` is the sum of the run's charges, and `reserved` the part of it still in flight.
    estimate = models.BigIntegerField()
    booked = models.BigIntegerField(default=0)
    reserved = models.BigIntegerField(default=0)
    calls = models.PositiveIntegerField(default=0)
    planned = models.PositiveIntegerField(null=True)  # attempts, where the plan knows them in advance

    notes = models.JSONField(default=list)  # what went wrong, without any task's or answer's text
    report = models.JSONField(default=list)  # an `Outcome` for each class

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @staticmethod
    def with_full_plan(runs: models.QuerySet[Run]) -> set[int]:
        """The IDs of those that asked every task again. No query can look inside `terms`."""
        return {pk for pk, terms in runs.values_list("pk", "terms") if terms["plan"] == "full"}

    @property
    def order(self) -> Order:
        return msgspec.convert(self.terms, Order)

    @property
    def spent(self) -> int:
        return self.booked - self.reserved

    @property
    def is_replay(self) -> bool:
        return self.order.plan == "replay"

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN
