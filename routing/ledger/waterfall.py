"""From what calls would have cost on the reference model to what they did cost."""

from typing import NamedTuple

from models_registry.money import Pico
from routing.ledger.queries import Sums


class Waterfall(NamedTuple):
    """The first six add up to `spend`, exactly. Calls with no reference are in none of them."""

    reference: Pico
    routing: Pico
    caching: Pico
    escalations: Pico
    failed_attempts: Pico
    classifier: Pico
    spend: Pico

    @classmethod
    def of(cls, sums: Sums) -> Waterfall:
        others = -sums["cache_saving"], sums["escalation_cost"], sums["failure_cost"], sums["classifier_cost"]
        reference, saving = sums["reference_cost"], sums["saving"]
        return cls(reference, -saving - sum(others), *others, reference - saving)
