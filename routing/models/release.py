from datetime import datetime, timedelta
from typing import Any

from django.db import models

from routing.options import RoutingOptions


class Release(models.Model):
    """An agent's move to a model on the strength of a replay. Models go by their IDs, which outlive rows."""

    class End(models.TextChoices):
        UNDONE = "undone", "It was undone."
        REPLACED = "replaced", "A later release replaced it."
        STALE = "stale", "Its replay became too old to count."
        OVERTURNED = "overturned", "Its verdict changed, or a later replay found the model worse."
        VERSION = "version", "The model has answered as a new version since its replay."
        FLAGGED = "flagged", "The model has been flagged as worse since its replay."

    agent = models.CharField(max_length=200)
    model = models.TextField()
    previous = models.TextField()
    moves = models.JSONField()  # what the replayed calls asked for: IDs of models, or `auto`
    replay = models.PositiveBigIntegerField()  # its number
    verdict = models.CharField(max_length=10)
    margin = models.FloatField()  # the verdict's: 0.03 is 3 points
    measured_at = models.DateTimeField()
    reason = models.TextField(blank=True)
    made_by = models.CharField(max_length=300)
    made_at = models.DateTimeField(auto_now_add=True)
    replaces = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    end = models.CharField(max_length=10, choices=End, blank=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["agent"], condition=models.Q(end=""), name="one_current_release")
        ]

    def __str__(self) -> str:
        return f"release of the agent {self.agent}"

    @classmethod
    def current(cls) -> models.QuerySet[Release]:
        return cls.objects.filter(end="")

    @property
    def lapsed(self) -> bool:
        return self.end not in ("", self.End.UNDONE, self.End.REPLACED)

    @property
    def margin_points(self) -> float:
        return round(self.margin * 100, 2)

    def lapses_at(self, options: RoutingOptions) -> datetime:
        return self.measured_at + timedelta(options.max_evidence_age_days)

    def state(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("model", "replay", "verdict", "margin_points", "reason")
        }
