from django.db import models
from django.utils import timezone

from models_registry.models.provider import Provider


class Check(models.Model):
    """One health check of a provider, scheduled or asked for."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="checks")
    at = models.DateTimeField(default=timezone.now)
    latency_ms = models.PositiveIntegerField(default=0)
    error = models.CharField(max_length=200, blank=True)
    answered = models.BooleanField(default=True)  # if only with an error

    class Meta:
        ordering = ["at", "pk"]

    def __str__(self) -> str:
        return self.error or "Passed."
