import secrets
from typing import Any

import msgspec
from django.db import models

from console.detached.messages import Report
from console.gateway.controls import key_digest
from models_registry.validators import one_line


class DetachedGateway(models.Model):
    name = models.CharField(max_length=100, validators=[one_line])
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=12)  # enough to recognise its token by
    revoked_at = models.DateTimeField(null=True, blank=True)
    seen_at = models.DateTimeField(null=True, blank=True)
    report_json = models.TextField(default="{}")
    delivered = models.BigIntegerField(default=0)  # records

    class Meta:
        verbose_name = "gateway"
        ordering = [models.F("revoked_at").desc(nulls_first=True), "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["name"],
                condition=models.Q(revoked_at=None),
                name="one_gateway_per_name",
                violation_error_message="There is already a gateway with this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def generate(self) -> str:
        token = "pmg_" + secrets.token_hex(24)
        self.digest, self.prefix = key_digest(token.encode()), token[:10]
        return token

    @property
    def report(self) -> Report:
        return msgspec.json.decode(self.report_json, type=Report)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "prefix", "revoked_at")}


class Receipt(models.Model):
    """How many records of one spool file are stored. It outlives them, as retention deletes their IDs."""

    file = models.CharField(primary_key=True, max_length=32)
    stored = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.file
