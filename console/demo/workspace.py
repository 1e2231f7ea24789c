"""What the demo's admin does, through the same actions as the console's pages."""

import json
from datetime import date
from decimal import ROUND_UP, Context, Decimal
from typing import Any

import tomli_w
from django.utils import timezone

from benchmark.models import Candidate
from benchmark.replay.ordering import estimate_for
from benchmark.runs import lifecycle
from benchmark.runs.estimate import estimate
from benchmark.runs.ordering import order_for
from console.accounts.models import ApiKey, User
from console.accounts.roles import Role
from console.actions import accounts, captures, config, gateways, releases, remeasuring, runs, tasks
from console.demo import answers
from console.demo.cast import REGIONS, TOYS
from console.demo.providers import Providers
from console.fleet.models import DetachedGateway
from models_registry.money import to_usd
from routing.execution.limits import label
from routing.ledger import queries
from routing.models import Capture

ACTOR = "the demo"
ADMIN = "admin@example.com"
USUAL_MODEL = "toy-large"
POLICIES = [
    {"name": "Tickets stay off sim-local", "when": {"agent": "triage"}, "deny_providers": ["sim-local"]},
    {"name": "Cap one-off scripts", "when": {"key": "scripts"}, "max_cost_usd": 0.5},
    {"name": "No calls from CI", "when": {"env": "ci"}, "block": "Tests must not call paid models."},
]
FAQ_CACHE = {"name": "Cache the FAQ bot", "when": {"agent": "faq"}, "cache": True}
SHARE_SPENT = Decimal("0.92")


def apply(**tables: Any) -> None:
    config.apply(ACTOR, tomli_w.dumps(tables).encode())


def set_up(providers: Providers, keys: list[str]) -> None:
    accounts.add_user(ACTOR, User(email=ADMIN, role=Role.ADMIN), None)
    for role in (Role.OPERATOR, Role.ANALYST):
        accounts.add_user(ACTOR, User(email=f"{role}@example.com", role=role), None)
    for name in keys:
        accounts.create_key(ACTOR, ApiKey(name=name))
    apply(
        providers=[
            {"name": name, "kind": "openai_compatible", "base_url": providers.url(name), "region": region}
            | {"run_concurrency": 32}
            for name, region in REGIONS.items()
        ],
        models=list(map(model_entry, TOYS)),
        aliases=[{"name": "default", "model": USUAL_MODEL}],
        policies=POLICIES,
        routing={
            "default_bar": 0.85,
            "reference_model": USUAL_MODEL,
            "classes": {
                "extraction": {"bar": 0.9},
                answers.OWN_CLASS: {"description": "send a support ticket to the right queue"},
            },
            "cache": {"ttl_seconds": 86_400},
        },
    )
    gateways.add(ACTOR, DetachedGateway(name="finance-account"))
    own = [task.document() for task, _ in answers.answer_key(answers.OWN_CLASS).values()]
    tasks.import_tasks(ACTOR, tasks.preview(json.dumps(own).encode()))


def model_entry(key: str) -> dict[str, Any]:
    toy = TOYS[key]
    return {
        "provider": toy.provider,
        "key": key,
        "enabled": True,
        "context": 32_000 * toy.quality_tier,
        "max_output": 2000,
        "usd_per_mtok_in": toy.usd_in,
        "usd_per_mtok_out": toy.usd_out,
        "capabilities": ["streaming", "json_mode", *(["tools"] if toy.quality_tier > 1 else [])],
        "quality_tier": toy.quality_tier,
        "latency_tier": toy.latency_tier,
    }


def benchmark(cap_usd: int, **options: Any) -> None:
    order = order_for(Decimal(cap_usd), baseline=USUAL_MODEL, **options)
    lifecycle.execute(runs.start(ACTOR, estimate(order)).pk)


def allow_remeasurement() -> None:
    """Sparingly, so that the demo starts quickly and then leaves the processor alone."""
    remeasuring.take_turn()
    apply(routing={"remeasure": {"monthly_usd": 25, "every_days": 90, "days_before_stale": 3, "tasks": 20}})


def remeasure() -> None:
    while run := remeasuring.take_turn():
        lifecycle.execute(run.pk)


def capture(agent: str) -> None:
    captures.save(ACTOR, Capture(agent=agent, sample_percent=100))


def replay_and_release(agent: str, better: str, worse: str) -> None:
    run = runs.start(ACTOR, estimate_for(agent, Decimal(20), [better, worse], judge="none", margin=9))
    lifecycle.execute(run.pk)
    candidate = Candidate.objects.get(replay__run=run, model__endswith=better)
    releases.make(ACTOR, candidate, "Every letter is read before it goes out.")


def announce_retirement(key: str, day: date, successor: str) -> None:
    apply(models=[{"provider": TOYS[key].provider, "key": key, "retires_on": day, "successor": successor}])


def set_budgets(tight_key: str) -> None:
    """That key's is sized by what it has spent, so that it is nearly spent on any day of the month."""
    today = timezone.now().date()
    spent = Decimal(str(to_usd(queries.spend(today)[tight_key, label("month", today)])))
    monthly = Context(prec=2, rounding=ROUND_UP).divide(spent, SHARE_SPENT)
    apply(
        budgets=[
            {"monthly_usd": 150},
            {"key": tight_key, "monthly_usd": float(monthly)},
            {"key": "helpdesk", "daily_usd": 2, "requests_per_minute": 600},
        ]
    )
