"""What health checks and the last seven days of calls say of each enabled model."""

from collections.abc import Iterable
from math import exp
from statistics import median_low
from typing import NamedTuple

from django.db.models import Max, Sum

from models_registry import health
from routing.execution.cooldowns import Signals
from routing.ledger.models import ModelDay
from routing.ledger.queries import WEEK
from routing.scoring.decision import provider_of
from routing.scoring.request import Signal
from routing.scoring.snapshot import Snapshot
from routing.scoring.weighted import SAMPLE_FLOOR

# As multiples of the median model's time for a token.
SLOW, SLOWEST = 1.5, 3.0


class Week(NamedTuple):
    answers: int = 0
    failures: int = 0
    log_pace: float = 0
    cooling_until: float = 0

    @property
    def pace(self) -> float:
        """The geometric mean, which a few stalls cannot drag."""
        return exp(self.log_pace / self.answers)


def measured(model_ids: Iterable[str], check_seconds: int, now: float) -> Signals:
    """Of each model that has been called lately, or whose provider is in trouble."""
    days = ModelDay.objects.filter(start__gt=now - WEEK).values_list("model")
    rows = days.annotate(Sum("answers"), Sum("failures"), Sum("log_pace"), Max("cooling_until"))
    weeks = {model_id: Week(*sums) for model_id, *sums in rows}
    usual = median_low([week.pace for week in weeks.values() if week.answers >= SAMPLE_FLOOR] or [0])
    states = {provider: health.state(checks, check_seconds) for provider, checks in health.windows().items()}
    signals = {}
    for model_id in model_ids:
        state = states.get(provider_of(model_id), "unknown")
        if model_id in weeks or state in ("degraded", "down"):
            signals[model_id] = signal(state, weeks.get(model_id, Week()), usual)
    cooling = {model_id: week.cooling_until for model_id, week in weeks.items() if week.cooling_until > now}
    return Signals(signals, cooling)


def for_decisions(snapshot: Snapshot, now: float) -> Signals:
    """A decision's record keeps its signals, so it gets only those that could change it."""
    known = measured(snapshot.models, snapshot.settings.health_check_seconds, now)
    telling = {
        model_id: each
        for model_id, each in known.by_model.items()
        if each.health in ("degraded", "down") or each.failure_rate or each.slowness
    }
    return Signals(telling, known.cooling_until)


def signal(state: health.State, week: Week, usual_pace: float) -> Signal:
    samples = week.answers + week.failures
    times = week.pace / usual_pace if week.answers >= SAMPLE_FLOOR else 0
    slowness = min(max((times - SLOW) / (SLOWEST - SLOW), 0.0), 1.0)
    return Signal(state, samples, round(week.failures / max(samples, 1), 3), round(slowness, 3))
