import os
import re
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from models_registry import credentials, validators
from models_registry.adapters import KINDS
from models_registry.adapters.base import Endpoint
from models_registry.proxies import proxy_for

AWS_REGION = r"\b[a-z]{2}(?:-gov)?-[a-z]+-\d\b"
# These providers' own SDKs and consoles give an address without its path.
PATHS = {"anthropic": "/v1", "ollama": "/v1", "azure": "/openai/v1"}


def kind_labels() -> dict[str, str]:
    return {name: kind.label for name, kind in KINDS.items()}


class Provider(models.Model):
    name = models.CharField(max_length=50, unique=True, validators=[validators.provider_name])
    kind = models.CharField(max_length=30, choices=kind_labels)
    base_url = models.CharField("base URL", max_length=500, blank=True, validators=[validators.base_url])
    sealed_api_key = models.TextField(blank=True)
    api_key_set_at = models.DateTimeField(null=True, blank=True)
    api_key_env = models.CharField(max_length=100, blank=True, validators=[validators.variable_name])
    ambient_credentials = models.BooleanField(
        "use the AWS credentials of the server's environment", default=False
    )
    region = models.CharField(max_length=40, blank=True, validators=[validators.one_line])
    price_list = models.CharField(max_length=60, blank=True)
    discount_percent = models.DecimalField(
        "contract discount (%)",
        max_digits=5,
        decimal_places=2,
        default=0,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
    )
    timeout_seconds = models.FloatField(
        "time-out (seconds)", default=300, validators=[MinValueValidator(0.1), MaxValueValidator(3600)]
    )
    run_concurrency = models.PositiveSmallIntegerField(
        "calls at once in a run", default=8, validators=[MinValueValidator(1), MaxValueValidator(256)]
    )
    check_begun_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.region = self.region.strip().lower()
        self.base_url = self.base_url.rstrip("/").removesuffix("/chat/completions")
        if self.ambient_credentials and self.kind != "bedrock":
            raise ValidationError({"ambient_credentials": "Only Bedrock can use these."})
        if self.kind == "bedrock":
            self._clean_bedrock()
        if path := PATHS.get(self.kind):
            self.base_url += path if self.base_url and not urlsplit(self.base_url).path else ""
        if self.kind in KINDS and not self.base_url:
            self.base_url = KINDS[self.kind].base_url.format(region=self.region)
            if not self.base_url:
                raise ValidationError({"base_url": "This kind of provider needs an address."})

    def _clean_bedrock(self) -> None:
        if not re.fullmatch(AWS_REGION, self.region):
            raise ValidationError({"region": "Bedrock needs an AWS region, such as eu-west-1."})
        if (host := re.search(AWS_REGION, self.base_url)) and host[0] != self.region:
            raise ValidationError({"base_url": f"This is in {host[0]}. Clear it, or change the region."})

    def set_api_key(self, secret: str) -> None:
        validators.credential(secret)
        if secret != credentials.unseal(self.sealed_api_key):
            self.sealed_api_key = credentials.seal(secret)
            self.api_key_set_at = timezone.now() if secret else None

    @property
    def server(self) -> tuple[str, str]:
        """A stored key never goes to another."""
        url = urlsplit(self.base_url)
        return url.scheme, url.netloc.lower()

    @property
    def api_key_is_readable(self) -> bool:
        return credentials.unseal(self.sealed_api_key) is not None

    def endpoint(self) -> Endpoint:
        return Endpoint(
            self.kind,
            self.base_url,
            os.environ.get(self.api_key_env, "").strip() or credentials.unseal(self.sealed_api_key) or "",
            self.timeout_seconds,
            proxy_for(self.base_url),
            self.region,
            self.ambient_credentials,
        )

    def state(self) -> dict[str, Any]:
        names = (
            "kind",
            "base_url",
            "api_key_env",
            "api_key_set_at",
            "ambient_credentials",
            "region",
            "price_list",
            "run_concurrency",
        )
        return {name: getattr(self, name) for name in names} | {
            "timeout_seconds": float(self.timeout_seconds),
            "discount_percent": float(self.discount_percent),
        }
