"""The monthly cap on runs that start by themselves. Months are in UTC."""

from decimal import Decimal
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from benchmark.models import Run
from models_registry.money import Pico, to_pico
from routing.models import RoutingSettings


class Allowance(NamedTuple):
    cap: Pico | None  # none while re-measurement is off
    spent: Pico
    held: Pico  # what an open run may still spend

    @classmethod
    def now(cls) -> Allowance:
        """A run counts in full in every month that it was open in, with all that it may have been billed."""
        usd = RoutingSettings.load().options.remeasure.monthly_usd
        month = timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        runs = list(Run.objects.filter(Q(ended_at=None) | Q(ended_at__gte=month), renewal__isnull=False))
        return cls(
            None if usd is None else to_pico(Decimal(str(usd))),
            sum(run.spent for run in runs),
            sum(max(run.order.cap - run.spent, 0) for run in runs if run.is_open),
        )

    @property
    def left(self) -> Pico:
        return max((self.cap or 0) - self.spent - self.held, 0)

    @property
    def overcommitted(self) -> bool:
        return self.cap is None or self.spent + self.held > self.cap
