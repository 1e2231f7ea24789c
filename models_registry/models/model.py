from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from models_registry import priors, validators
from models_registry.facts import CAPABILITIES, PRICE_FIELDS, Facts, LongContext
from models_registry.models.provider import Provider
from models_registry.money import plain
from models_registry.prices import Prices, Rate
from models_registry.traits import TRAITS

RETIREMENT_NOTICE = timedelta(days=60)
ENABLED = models.Q(enabled_at__isnull=False)
UNPRICED = models.Q(usd_per_mtok_in=None) | models.Q(usd_per_mtok_out=None)


def price_field(label: str) -> models.DecimalField[Decimal | None, Decimal | None]:
    return models.DecimalField(
        label, max_digits=11, decimal_places=6, null=True, blank=True, validators=validators.PRICE_RANGE
    )


def tier_field() -> models.PositiveSmallIntegerField[int, int]:
    return models.PositiveSmallIntegerField(
        default=priors.MIDDLE_TIER, validators=[MinValueValidator(1), MaxValueValidator(5)]
    )


def assumed_capabilities() -> list[str]:
    return list(Facts().capabilities)


class Model(models.Model):
    """One model at one provider. The columns hold the values in force, wherever they came from."""

    EDITABLE = (*Facts.__struct_fields__, "quality_tier", "latency_tier", "family")

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="models")
    key = models.CharField(max_length=200, validators=[validators.one_line, validators.not_auto])
    enabled_at = models.DateTimeField(null=True, blank=True)  # the one enabled first owns a shared key
    listed = models.BooleanField(null=True, blank=True)  # None: its provider has never listed it

    usd_per_mtok_in = price_field("input")
    usd_per_mtok_out = price_field("output")
    usd_per_mtok_cached = price_field("cached input")
    usd_per_mtok_cache_write = price_field("cache write")
    long_context = models.JSONField(default=list, blank=True)
    context = models.PositiveIntegerField(null=True, blank=True, validators=validators.TOKEN_RANGE)
    max_output = models.PositiveIntegerField(null=True, blank=True, validators=validators.TOKEN_RANGE)
    capabilities = models.JSONField(
        default=assumed_capabilities, blank=True, validators=[validators.capabilities]
    )
    retires_on = models.DateField(null=True, blank=True)
    successor = models.CharField(max_length=200, blank=True)
    traits = models.JSONField(default=list, blank=True, validators=[validators.traits])
    quality_tier = tier_field()
    latency_tier = tier_field()
    family = models.CharField(max_length=200, blank=True, validators=[validators.one_line])

    discovered = models.JSONField(default=dict, blank=True)  # the facts as discovery last saw them
    overrides = models.JSONField(default=list, blank=True)  # the fields that an admin has set

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["provider", "key"],
                name="one_row_per_model",
                violation_error_message="This provider already has a model with that key.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.provider.name}/{self.key}"

    def clean(self) -> None:
        self.capabilities = [name for name in CAPABILITIES if name in self.capabilities]
        self.traits = [name for name in TRAITS if name in self.traits]
        thresholds = [tier.above_tokens for tier in self.long_context_prices]
        if len(set(thresholds)) < len(thresholds):
            raise ValidationError({"long_context": "Two long-context prices start at the same length."})

    @property
    def enabled(self) -> bool:
        return self.enabled_at is not None

    def switch(self, on: bool) -> None:
        self.enabled_at = (self.enabled_at or timezone.now()) if on else None

    @property
    def priced(self) -> bool:
        return self.usd_per_mtok_in is not None and self.usd_per_mtok_out is not None

    @property
    def retired(self) -> bool:
        return self.retires_on is not None and self.retires_on <= timezone.now().date()

    @property
    def retiring(self) -> bool:
        return self.retires_on is not None and self.retires_on <= notice_date()

    @property
    def long_context_prices(self) -> list[LongContext]:
        return sorted(
            msgspec.convert(self.long_context, list[LongContext]), key=lambda tier: tier.above_tokens
        )

    @staticmethod
    def long_context_json(tiers: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Long-context prices as they are stored: equal prices look the same however they were typed."""
        return [
            {"above_tokens": tier["above_tokens"]}
            | {name: str(plain(tier[name])) for name in PRICE_FIELDS if tier.get(name) is not None}
            for tier in sorted(tiers, key=lambda tier: tier["above_tokens"])
        ]

    def prices(self) -> Prices | None:
        """After the provider's discount."""
        if not self.priced:
            return None
        discount = self.provider.discount_percent
        higher = (rate(tier, tier.above_tokens).less(discount) for tier in self.long_context_prices)
        return Prices(rate(self).less(discount), tuple(higher))

    def follow_sources(self) -> None:
        """Sets every field that no admin has set, from discovery and from the priors."""
        facts = msgspec.convert(self.discovered, Facts)
        for name in self.discovered.keys() - self.overrides:
            value = getattr(facts, name)
            setattr(self, name, self.discovered[name] if isinstance(value, tuple) else value)
        derived = {
            "quality_tier": priors.quality_tier(self.usd_per_mtok_out),
            "latency_tier": priors.latency_tier(self.key),
            "family": priors.family(self.key),
        }
        for name in derived.keys() - self.overrides:
            setattr(self, name, derived[name])

    def state(self) -> dict[str, Any]:
        values: dict[str, Any] = {"enabled": self.enabled} | {
            name: getattr(self, name) for name in (*self.EDITABLE, "overrides")
        }
        return values | {name: plain(values[name]) for name in PRICE_FIELDS if values[name] is not None}


def rate(source: Model | LongContext, above_tokens: int = 0) -> Rate:
    usd_in, usd_out, cached, cache_write = (getattr(source, name) for name in PRICE_FIELDS)
    return Rate.per_million(usd_in, usd_out, cached, cache_write, above_tokens)


def notice_date() -> date:
    return timezone.now().date() + RETIREMENT_NOTICE
