from typing import Any

from django.db import models

from models_registry import validators
from models_registry.models.model import Model


class Alias(models.Model):
    """A name of the admin's own. It comes before any model's key, so it can also take one over."""

    name = models.CharField(
        max_length=251, unique=True, validators=[validators.one_line, validators.not_auto]
    )
    model = models.ForeignKey(Model, models.PROTECT, null=True, blank=True, related_name="aliases")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def target(self) -> str:
        return str(self.model) if self.model else "auto"

    def state(self) -> dict[str, Any]:
        return {"model": self.target}
