"""Match, Policy and Estimate: which models may take a call, and what it would cost on each."""

from dataclasses import dataclass

from models_registry.money import Pico
from models_registry.prices import Prices
from routing.scoring.decision import Candidate, Reference
from routing.scoring.policy import lower_limit
from routing.scoring.request import Request
from routing.scoring.snapshot import Model, Policy, Score, Settings, Snapshot, TaskClass

MATCH_CHECKS = ("no_price", "retired", "missing_capability", "context_too_small")
GATES = (
    "excluded_failover",
    "allowed_provider",
    "denied_provider",
    "model_override",
    "cost_cap",
    "allow_list",
    "excluded",
    "residency",
)
NO_CLASS_SETTINGS = TaskClass()


@dataclass(slots=True)
class Entrant:
    """A priced model in one decision, with the row that will explain what became of it."""

    model: Model
    prices: Prices
    row: Candidate
    score: Score | None  # only if it is fresh
    output_tokens: int
    cost: Pico


class Field:
    def __init__(
        self, snapshot: Snapshot, request: Request, policy: Policy, named: str | None, on: bool, now: float
    ) -> None:
        self.settings: Settings = snapshot.settings
        self.request = request
        self.policy = policy
        self.named = named
        self.now = now
        self.task_class = request.task_class or policy.task_class
        self.class_settings = self.settings.classes.get(self.task_class or "", NO_CLASS_SETTINGS)
        self.scores = snapshot.scores.get(self.task_class or "", {}) if on else {}
        self.override = named if request.pin else policy.force_model
        self.max_cost = lower_limit(request.max_cost, policy.max_cost)
        self.warm = request.warm_prefixes(now)

        self.rows: list[Candidate] = []
        self.priced: dict[str, Entrant] = {}
        self.allowed: dict[str, Entrant] = {}
        for model in snapshot.models.values():
            self._admit(model)

    def _admit(self, model: Model) -> None:
        row = Candidate(model.id)
        self.rows.append(row)
        if model.prices is None:
            row.drop("no_price")
            return
        output_tokens = self.request.output_tokens
        score = self.scores.get(model.family)
        if score is not None:
            row.quality, row.lower_bound, row.tasks = score.quality, score.lower_bound, score.tasks
            if self.now >= score.stale_at:
                score = None
            elif score.output_tokens is not None:
                output_tokens = score.output_tokens
        cost = model.prices.cost(self.request.input_tokens, output_tokens, self.warm.get(model.id, 0))
        row.estimated_cost = cost
        entrant = self.priced[model.id] = Entrant(model, model.prices, row, score, output_tokens, cost)
        if reason := self._mismatch(model) or self._gate(entrant):
            row.drop(reason)
        else:
            self.allowed[model.id] = entrant

    def _mismatch(self, model: Model) -> str | None:
        request = self.request
        if model.retires_at is not None and self.now >= model.retires_at:
            return "retired"
        if not request.needs <= model.capabilities:
            return "missing_capability"
        if model.context is not None and request.input_tokens + request.output_tokens > model.context:
            # An estimate alone never takes a call away from the model that its caller named.
            doubt = request.least_tokens is not None and request.least_tokens <= model.context
            if not (doubt and model.id == self.named):
                return "context_too_small"
        return None

    def _gate(self, entrant: Entrant) -> str | None:
        model, policy, settings = entrant.model, self.policy, self.settings
        if model.id in self.request.failed:
            return "excluded_failover"
        if policy.allow_providers is not None and model.provider not in policy.allow_providers:
            return "allowed_provider"
        if model.provider in policy.deny_providers:
            return "denied_provider"
        if self.override is not None and model.id != self.override:
            return "model_override"
        if self.max_cost is not None and self._capped_cost(entrant) > self.max_cost:
            return "cost_cap"
        if settings.allow_models and model.id not in settings.allow_models:
            return "allow_list"
        if model.id in settings.exclude_models:
            return "excluded"
        if settings.residency and not any(within(model.region, zone) for zone in settings.residency):
            return "residency"
        return None

    def _capped_cost(self, entrant: Entrant) -> Pico:
        if self.request.output_limited:
            return self._cost(entrant, self.request.output_tokens)
        return entrant.cost

    def _cost(self, entrant: Entrant, output_tokens: int) -> Pico:
        warm = self.warm.get(entrant.model.id, 0)
        return entrant.prices.cost(self.request.input_tokens, output_tokens, warm)

    def cost_beside(self, entrant: Entrant, rival: Entrant) -> Pico:
        """A model with no score of its own is priced with the token counts of the one it is compared to."""
        return entrant.cost if entrant.score else self._cost(entrant, rival.output_tokens)

    def saving(self, chosen: Entrant, against: Entrant) -> Pico:
        """The other model gets the prompt cache that it would have had without the router."""
        if chosen is against:
            return 0
        output_tokens = (against if against.score else chosen).output_tokens
        cached = self.request.unbroken_prefix(self.now)
        return against.prices.cost(self.request.input_tokens, output_tokens, cached) - chosen.cost

    def strongest(self) -> Entrant:
        return min(self.allowed.values(), key=lambda e: (-e.model.quality_tier, e.cost, e.model.id))

    def reference(self, strongest: Entrant) -> Reference:
        if self.named in self.allowed:
            return Reference(self.named, "client")
        if self.settings.reference_model in self.priced:
            return Reference(self.settings.reference_model, "workspace")
        return Reference(strongest.model.id, "strongest")


def within(region: str, zone: str) -> bool:
    """`eu-west-1` is within `eu`. An unknown region is within nothing."""
    return region == zone or region.startswith(f"{zone}-")
