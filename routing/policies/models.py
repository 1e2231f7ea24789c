from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from models_registry import names
from models_registry.models import Provider
from models_registry.money import plain
from models_registry.validators import one_line
from routing.models import flatten
from routing.policies.rule import Rule
from routing.scoring.snapshot import AUTO


class Policy(models.Model):
    name = models.CharField(
        max_length=100,
        unique=True,
        validators=[one_line],
        error_messages={"unique": "A policy has this name."},
    )
    position = models.PositiveIntegerField(default=0)
    enabled = models.BooleanField(default=True)
    document = models.JSONField()  # a `Rule`

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def rule(self) -> Rule:
        return Rule.model_validate(self.document)

    def unknown_names(self) -> dict[str, str]:
        """By place. A mistyped name would otherwise leave a fence open."""
        rule, providers = self.rule, set(Provider.objects.values_list("name", flat=True))
        unknown = {
            place: f"No provider is named “{name}”."
            for place in ("allow_providers", "deny_providers")
            for name in getattr(rule, place)
            if name not in providers
        }
        if rule.force_model and not names.find(rule.force_model):
            unknown["force_model"] = f"No model is named “{rule.force_model}”."
        if (asked := rule.when.model) and not (asked == AUTO or names.is_known(asked)):
            unknown["when.model"] = f"No model or alias is named “{asked}”."
        return unknown

    def clean(self) -> None:
        if unknown := self.unknown_names():
            raise ValidationError(unknown)

    def state(self) -> dict[str, Any]:
        values = flatten(self.rule.model_dump())
        if values["max_cost_usd"] is not None:
            values["max_cost_usd"] = plain(values["max_cost_usd"])
        return {"name": self.name, "enabled": self.enabled} | values
