import os
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from models_registry import credentials, priors, validators
from models_registry.adapters import KINDS
from models_registry.adapters.base import Endpoint
from models_registry.facts import CAPABILITIES, PRICE_FIELDS, Facts, LongContext
from models_registry.money import plain
from models_registry.prices import Prices, Rate

RETIREMENT_NOTICE = timedelta(days=60)


class Revision(models.Model):
    """One row that counts the changes which gateways must follow."""

    number = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.number)

    @classmethod
    def current(cls) -> int:
        return cls.objects.values_list("number", flat=True).first() or 0

    @classmethod
    def bump(cls) -> None:
        """Call it first in a transaction: it also makes writers take turns."""
        if not cls.objects.update(number=models.F("number") + 1):
            cls.objects.create(pk=1, number=1)


def kind_labels() -> dict[str, str]:
    return {name: kind.label for name, kind in KINDS.items()}


class Provider(models.Model):
    name = models.CharField(max_length=50, unique=True, validators=[validators.provider_name])
    kind = models.CharField(max_length=30, choices=kind_labels)
    base_url = models.CharField("base URL", max_length=500, blank=True, validators=[validators.base_url])
    sealed_api_key = models.TextField(blank=True)
    api_key_set_at = models.DateTimeField(null=True, blank=True)
    api_key_env = models.CharField(max_length=100, blank=True, validators=[validators.variable_name])
    region = models.CharField(max_length=40, blank=True, validators=[validators.one_line])
    price_list = models.CharField(max_length=60, blank=True)
    timeout_seconds = models.FloatField(
        "time-out (seconds)", default=300, validators=[MinValueValidator(0.1), MaxValueValidator(3600)]
    )
    tested_at = models.DateTimeField(null=True, blank=True)
    test_error = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.region = self.region.strip().lower()
        self.base_url = self.base_url.rstrip("/").removesuffix("/chat/completions")
        if self.kind in KINDS and not self.base_url:
            self.base_url = KINDS[self.kind].base_url
            if not self.base_url:
                raise ValidationError({"base_url": "This kind of provider needs an address."})

    def set_api_key(self, secret: str) -> None:
        validators.credential(secret)
        if secret != credentials.unseal(self.sealed_api_key):
            self.sealed_api_key = credentials.seal(secret)
            self.api_key_set_at = timezone.now() if secret else None

    @property
    def api_key_is_readable(self) -> bool:
        return credentials.unseal(self.sealed_api_key) is not None

    def endpoint(self) -> Endpoint:
        url = urlsplit(self.base_url)
        local = url.hostname in ("localhost", "127.0.0.1", "::1")
        return Endpoint(
            self.kind,
            self.base_url,
            os.environ.get(self.api_key_env, "").strip() or credentials.unseal(self.sealed_api_key) or "",
            self.timeout_seconds,
            None if local or proxy_bypass(url.netloc) else getproxies().get(url.scheme),
        )

    def state(self) -> dict[str, Any]:
        names = ("kind", "base_url", "api_key_env", "api_key_set_at", "region", "price_list")
        return {name: getattr(self, name) for name in names} | {
            "timeout_seconds": float(self.timeout_seconds)
        }


def price_field(label: str) -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        label, max_digits=11, decimal_places=6, null=True, blank=True, validators=validators.PRICE_RANGE
    )


def tier_field() -> "models.PositiveSmallIntegerField[int, int]":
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
        if not self.priced:
            return None
        higher = (rate(tier, tier.above_tokens) for tier in self.long_context_prices)
        return Prices(rate(self), tuple(higher))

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


class CatalogueUpdate(models.Model):
    """One row: the catalogue as an admin last refreshed it."""

    packed = models.BinaryField()

    def __str__(self) -> str:
        return "catalogue"


class Score(models.Model):
    """One measurement of a model family on a task class. Older ones are kept; the newest counts."""

    class Source(models.TextChoices):
        OWN = "own"
        STANDARD = "standard"
        PUBLISHED = "published"

    family = models.CharField(max_length=200)
    task_class = models.CharField(max_length=64)
    source = models.CharField(max_length=10, choices=Source)
    quality = models.FloatField()
    tasks = models.PositiveIntegerField()
    tokens = models.JSONField()
    latency_ms_p95 = models.FloatField(null=True)
    cost_per_success_usd = models.DecimalField(max_digits=18, decimal_places=12, null=True)
    suite_version = models.CharField(max_length=40)
    measured_on = models.DateField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task_class", "family", "source", "suite_version", "measured_on"],
                name="one_score_per_measurement",
            )
        ]

    def __str__(self) -> str:
        return f"{self.family} on {self.task_class} ({self.source})"
