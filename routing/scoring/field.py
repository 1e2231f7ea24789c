"""Match, Policy and Estimate: which models may take a call, and what it would cost on each."""

from msgspec import Struct

from models_registry.money import Pico
from models_registry.prices import Prices
from models_registry.traits import TRUNCATES
from routing.scoring.decision import Candidate, Reference, provider_of
from routing.scoring.lineup import lineup_of
from routing.scoring.policy import lower_limit
from routing.scoring.request import Request
from routing.scoring.snapshot import Model, Policy, Score, Settings, Snapshot
from routing.scoring.warmth import warm_tokens

MATCH_CHECKS = (
    "no_price",
    "retired",
    "missing_capability",
    "cannot_honour",
    "context_too_small",
    "provider_not_listed",
)
GATES = (
    "excluded_failover",  # it works later, as the route is followed
    "allowed_provider",
    "denied_provider",
    "model_override",
    "cost_cap",
    "allow_list",
    "excluded",
    "residency",
)
AT_HOME = ("state", "storing", "signed")


class Entrant(Struct, gc=False):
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
        self.task_class = request.task_class or policy.task_class or request.classified
        self.class_settings = self.settings.of_class(self.task_class)
        self.class_pin = self.class_settings.pin if on else None
        self.override = named if request.pin else policy.force_model
        cacheable = request.turns or request.marked_tokens
        self.warm = warm_tokens(snapshot, request, named, on, now) if cacheable else {}

        self.lineup = lineup = lineup_of(snapshot, self.task_class if on else None, now)
        self.rows = [Candidate(model_id, False, "no_price") for model_id in lineup.unpriced]
        self.priced: dict[str, Entrant] = {}
        self._enter()
        self.allowed = self.priced.copy()
        self._match()
        self._fence()

    def _enter(self) -> None:
        request, warm, rows, priced = self.request, self.warm, self.rows, self.priced
        tokens_in, guess, choices = request.input_tokens, request.output_tokens, request.choices
        for each in self.lineup.runners:
            output = guess if each.fresh is None else each.fresh.output_tokens
            cost = each.prices.cost(tokens_in, output * choices, warm.get(each.id, 0) if warm else 0)
            rows.append(
                row := Candidate(each.id, True, None, cost, each.quality, each.lower_bound, each.tasks)
            )
            priced[each.id] = Entrant(each.model, each.prices, row, each.fresh, output, cost)

    def _match(self) -> None:
        """The checks in their order. One that no model can fail costs nothing."""
        request, lineup, left, now = self.request, self.lineup, self.allowed.values(), self.now
        if now >= lineup.first_retirement:
            self._drop("retired", [e for e in left if (at := e.model.retires_at) is not None and now >= at])
        if not request.needs <= lineup.capabilities:
            self._drop("missing_capability", [e for e in left if not request.needs <= e.model.capabilities])
        if request.relies_on:
            self._drop("cannot_honour", [e for e in left if self.unhonoured(e.model)])
        room = max(
            self._named_window() if request.unsized else 0, request.input_tokens + request.output_tokens
        )
        if lineup.least_context < room:
            self._drop("context_too_small", [e for e in left if self._is_too_small(e.model, room)])
        if (providers := request.providers) is not None:
            self._drop("provider_not_listed", [e for e in left if e.model.provider not in providers])

    def unhonoured(self, model: Model) -> frozenset[str]:
        """A doubt alone never takes a call from the model that it named, or that it has begun with."""
        relies_on = self.request.relies_on
        request = self.request
        begun = request.state_at or request.tool_loop_model or self.named
        doubted = model.id not in (self.named, request.tool_loop_model)
        unmet = relies_on & (model.lacks | model.doubts if doubted else model.lacks)
        speaks_it, named = request.protocol not in model.lacks, self.priced.get(self.named or "")
        if "strict" in unmet and (speaks_it or (named and self._loses_strict(named.model))):
            unmet -= {"strict"}
        if relies_on.isdisjoint(AT_HOME):
            return unmet
        if begun is None:  # only one provider could have its state
            keepers = {
                each.model.provider
                for each in self.priced.values()
                if request.protocol not in each.model.lacks
            }
            return unmet | (relies_on & {"state"}) if len(keepers) > 1 else unmet
        if provider_of(begun) == model.provider and speaks_it:
            return unmet
        # A response may be followed up only if the model that the caller named would have stored it.
        stores = named is not None and "responses" not in named.model.lacks
        return unmet | {
            name for name, binds in zip(AT_HOME, (True, stores, stores and speaks_it), strict=True) if binds
        }.intersection(relies_on)

    def _loses_strict(self, model: Model) -> bool:
        """It is lost only in translation."""
        return "strict" in model.doubts and self.request.protocol in model.lacks

    def _named_window(self) -> int:
        named = self.priced.get(self.named or "")
        return (named.model.context or 0) if named else 0

    def _is_too_small(self, model: Model, room: int) -> bool:
        return bool(model.context and model.context < room and model.context < self._least_room(model))

    def _least_room(self, model: Model) -> int:
        """An estimate alone takes a call from the model that it named only if that would not refuse it."""
        request = self.request
        if model.id == self.named and request.least_tokens is not None:
            return max(request.least_tokens, request.input_tokens if TRUNCATES in model.traits else 0)
        if request.unsized and model.id != self.override and (window := self._named_window()):
            return max(window, min(request.output_tokens, model.max_output or request.output_tokens))
        return request.input_tokens + min(request.output_tokens, model.max_output or request.output_tokens)

    def _fence(self) -> None:
        """The gates in their order. One that is not set costs nothing."""
        policy, settings, left = self.policy, self.settings, self.allowed.values()
        if (providers := policy.allow_providers) is not None:
            self._drop("allowed_provider", [e for e in left if e.model.provider not in providers])
        if denied := policy.deny_providers:
            self._drop("denied_provider", [e for e in left if e.model.provider in denied])
        if override := self.override:
            self._drop("model_override", [e for e in left if e.model.id != override])
        cap = lower_limit(self.request.max_cost, policy.max_cost)
        if cap is not None and cap < self._most_cost():
            self._drop("cost_cap", [e for e in left if self._capped_cost(e) > cap])
        if listed := settings.allow_models:
            self._drop("allow_list", [e for e in left if e.model.id not in listed])
        if excluded := settings.exclude_models:
            self._drop("excluded", [e for e in left if e.model.id in excluded])
        if zones := settings.residency:
            self._drop("residency", [e for e in left if not any(within(e.model.region, z) for z in zones)])

    def _drop(self, reason: str, entrants: list[Entrant]) -> None:
        for entrant in entrants:
            entrant.row.drop(reason)
            del self.allowed[entrant.model.id]

    def _most_cost(self) -> Pico:
        """No model's `_capped_cost` is higher."""
        request, lineup = self.request, self.lineup
        output = max(request.output_tokens, lineup.longest_answer, 1)
        return lineup.dearest.cost(request.input_tokens, output * request.choices)

    def _capped_cost(self, entrant: Entrant) -> Pico:
        """A cap does not count on a warm prompt cache."""
        request = self.request
        if entrant.output_tokens and not (request.output_limited or self.warm):
            return entrant.cost
        output = request.output_tokens if request.output_limited else max(entrant.output_tokens, 1)
        return entrant.prices.cost(request.input_tokens, output * request.choices)

    def _cost(self, entrant: Entrant, output_tokens: int) -> Pico:
        warm = self.warm.get(entrant.model.id, 0)
        return entrant.prices.cost(self.request.input_tokens, output_tokens * self.request.choices, warm)

    def cost_beside(self, entrant: Entrant, rival: Entrant) -> Pico:
        """A model with no score of its own is priced with the token counts of the one it is compared to."""
        return entrant.cost if entrant.score else self._cost(entrant, rival.output_tokens)

    def saving(self, chosen: Entrant, against: Entrant) -> Pico:
        """The other model gets the prompt cache that it would have had without the router."""
        if chosen is against:
            return 0
        request = self.request
        cached = max(
            request.cached_without_router(against.model, self.now), self.warm.get(against.model.id, 0)
        )
        output_tokens = against.output_tokens * request.choices
        return against.prices.cost(request.input_tokens, output_tokens, cached) - chosen.cost

    def reprice(self, entrant: Entrant, output_tokens: int) -> None:
        if entrant.output_tokens != output_tokens:
            entrant.output_tokens = output_tokens
            entrant.cost = entrant.row.estimated_cost = self._cost(entrant, output_tokens)

    def strongest(self) -> Entrant:
        """The cheapest of the top quality tier at list prices, which is the same model in every mode."""
        tokens_in, tokens_out = self.request.input_tokens, self.request.output_tokens
        rivals = self.lineup.strongest_of(tuple(self.allowed), bool(tokens_in and tokens_out))
        return self.allowed[min([(each.prices.cost(tokens_in, tokens_out), each.id) for each in rivals])[1]]

    def reference(self, strongest: Entrant) -> Reference:
        if self.named in self.allowed:
            return Reference(self.named, "client")
        if self.settings.reference_model in self.priced:
            return Reference(self.settings.reference_model, "workspace")
        return Reference(strongest.model.id, "strongest")


def within(region: str, zone: str) -> bool:
    """`eu-west-1` is within `eu`. An unknown region is within nothing."""
    return region == zone or region.startswith(f"{zone}-")
