from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from models_registry import names
from models_registry.models import Provider
from routing.options import RoutingOptions

FENCES = ("allow_models", "exclude_models")


class RoutingSettings(models.Model):
    """One row, which holds a `RoutingOptions`."""

    document = models.JSONField(default=dict, blank=True)

    class Meta:
        verbose_name = "routing"

    def __str__(self) -> str:
        return "settings"

    @classmethod
    def load(cls) -> RoutingSettings:
        return cls.objects.first() or cls(pk=1)

    @property
    def options(self) -> RoutingOptions:
        return RoutingOptions.model_validate(self.document)

    def unknown_names(self) -> dict[str, str]:
        """What is wrong with each name that stands for nothing, by the place of its setting."""
        options = self.options
        unknown = {
            place: f"No model is named “{name}”."
            for place, name in options.model_names()
            # An alias can be pointed elsewhere, and a fence must not move with it.
            if not (names.row_named(name) if place in FENCES else names.find(name))
        }
        provider = options.mechanisms.semantic_cache.provider
        if provider and not Provider.objects.filter(name=provider).exists():
            unknown["mechanisms.semantic_cache.provider"] = f"No provider is named “{provider}”."
        return unknown

    def idle_places(self) -> list[str]:
        """The settings that have no effect for now, because their model is disabled."""
        named = [(place, name) for place, name in self.options.model_names() if place not in FENCES]
        return [place for place, name in named if not ((model := names.find(name)) and model.enabled)]

    def clean(self) -> None:
        if unknown := self.unknown_names():
            raise ValidationError(unknown)

    def state(self) -> dict[str, Any]:
        return flatten(self.options.model_dump())


def flatten(document: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in document.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
