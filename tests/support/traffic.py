"""Varied records, decided by the real router, for tests and benchmarks of the ledger."""

from random import Random

import msgspec
from msgspec.structs import replace

from models_registry.prices import Usage
from routing.execution import savings
from routing.ledger.load import load
from routing.ledger.record import Attempt, Hit, Record, first_id_at
from routing.scoring import decide
from routing.scoring.request import Request

CLASSES = ["extraction", "classification", "retrieval_qa", "coding", "summarising", "drafting", None]


def record(known, rng: Random, at):
    models = list(known.models.values())
    app = int(rng.triangular(0, 12, 0))
    request = Request(
        rng.choice([models[-1].key, models[-1].key, models[len(models) // 2].key, "auto"] * 50 + ["nobody"]),
        input_tokens=int(rng.lognormvariate(7, 1)) % 100_000 + 1,
        key=f"app-{app}",
        agent=rng.choice([None, f"agent-{app}-{rng.randrange(4)}"]) if rng.random() > 2e-5 else "rare",
        task_class=CLASSES[(app + rng.randrange(3)) % len(CLASSES)],
    )
    made = Record(first_id_at(at) + rng.randbytes(5).hex(), at, 1, request, decide(known, request, at))
    decision, usage = made.decision, Usage(request.input_tokens, rng.randrange(1, 900))

    def attempt(model_id, status="ok", **fields):
        prices = known.models[model_id].prices
        return Attempt(
            model_id, prices, status, prices.charge(usage), usage, latency_ms=rng.randrange(9000), **fields
        )

    if not decision.route:
        return made
    luck, made.served_by = rng.random(), decision.chosen
    if rng.random() < 0.05:
        made.errands = [attempt(models[0].id, purpose=rng.choice(["classifier", "embedding"]))]
    if luck < 0.1:
        made.hit = Hit(made.id, usage)
    elif luck < 0.14 and decision.escalate_to:
        made.attempts = [
            attempt(decision.chosen, flaw="empty"),
            attempt(decision.escalate_to, purpose="escalation"),
        ]
        made.served_by = decision.escalate_to
    elif luck < 0.17:
        made.attempts = [
            attempt(decision.chosen, "failed", failure="timeout"),
            *map(attempt, decision.route[1:2]),
        ]
        made.served_by = made.attempts[-1].model if len(made.attempts) > 1 else None
    elif luck < 0.175:
        return replace(made, attempts=[attempt(decision.chosen, "aborted")], served_by=None, open=True)
    else:
        made.attempts = [attempt(decision.chosen)]
    savings.compare(made, known.models)
    return made


def store(records):
    load([(each, msgspec.json.encode(each)) for each in records])
