from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from models_registry.money import plain, to_pico
from models_registry.validators import one_line
from routing.scoring import snapshot


def dollars_field(label: str) -> models.DecimalField[Decimal | None, Decimal | None]:
    return models.DecimalField(
        label, max_digits=12, decimal_places=6, null=True, blank=True, validators=[MinValueValidator(0)]
    )


class Budget(models.Model):
    """The limits of the keys with one name, or of the workspace."""

    LIMITS = ("daily_usd", "monthly_usd", "requests_per_minute")

    key = models.CharField(
        max_length=100,
        blank=True,
        unique=True,
        validators=[one_line],
        error_messages={"unique": "It has a budget already. Edit that one."},
    )
    daily_usd = dollars_field("dollars a day")
    monthly_usd = dollars_field("dollars a month")
    requests_per_minute = models.PositiveIntegerField(
        "requests a minute",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10**6)],
    )

    class Meta:
        ordering = ["key"]

    def __str__(self) -> str:
        return f"of the key {self.key}" if self.key else "of the workspace"

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) is None for name in self.LIMITS)

    def limits(self) -> snapshot.Budget:
        day, month = (None if usd is None else to_pico(usd) for usd in (self.daily_usd, self.monthly_usd))
        return snapshot.Budget(day, month, self.requests_per_minute)

    def state(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.LIMITS}
        return {name: plain(each) if isinstance(each, Decimal) else each for name, each in values.items()}
