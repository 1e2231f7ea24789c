"""Decisions and totals as the REST API gives them."""

from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import msgspec

from models_registry.money import Pico, to_usd
from models_registry.prices import Prices, Rate, Usage
from routing.ledger import story
from routing.ledger.queries import mean
from routing.ledger.record import Attempt, Record
from routing.scoring import sentences
from routing.scoring.decision import Candidate, Decision, key_of, provider_of
from routing.scoring.field import GATES, MATCH_CHECKS

Document = dict[str, Any]


def usd(amount: Pico | None) -> Decimal | None:
    return None if amount is None else to_usd(amount)


def key(model_id: str | None) -> str | None:
    return key_of(model_id) if model_id else None


def checked(record: Record) -> Document:
    """A decision that was not acted on, or the part of a call that came before acting on it."""
    request = record.request
    return {
        "id": record.id or None,
        "at": datetime.fromtimestamp(record.at, UTC),
        "requested": request.model,
        "key": request.key,
        "agent": request.agent,
        "env": request.env,
        "input_tokens": request.input_tokens,
        "output_tokens": request.output_tokens,
        "classified": request.classified is not None,
        "escalate_from": request.escalate_from,
        **decision(record.decision),
        "events": story.events(record),
    }


def executed(record: Record) -> Document:
    """Its savings are of the call's real usage, where the decision's were of an estimate."""
    refusal, hit = record.refusal, record.hit
    return checked(record) | {
        "reason": record.reason,
        "sentence": refusal.sentence if refusal and not record.served_by else record.decision.sentence,
        "status": record.status,
        "served_by": key(record.served_by),
        "routed": record.routed,
        "changed": record.changed,
        "attempts": [attempt(each) for each in record.attempts],
        "errands": [attempt(each) for each in record.errands],
        "escalated": bool(record.escalations),
        "escalation_usd": usd(sum(each.cost for each in record.escalations)),
        "cache_hit": hit and {"source": hit.source, "similarity": hit.similarity, "usage": usage(hit.usage)},
        "passed": record.passed,
        "usage": usage(record.usage),
        "usage_estimated": record.estimated,
        "cost_usd": usd(record.cost),
        "reference_cost_usd": usd(record.reference_cost),
        "saving_usd": usd(record.saving),
        "saving_vs_strongest_usd": usd(record.saving_vs_strongest),
    }


def decision(made: Decision) -> Document:
    reference = made.reference
    return {
        "mode": made.mode,
        "task_class": made.task_class,
        "chosen": key(made.chosen),
        "provider": provider_of(made.chosen) if made.chosen else None,
        "rule": made.rule,
        "reason": made.reason,
        "sentence": made.sentence,
        "policies": made.policies,
        "max_cost_usd": usd(made.max_cost),
        "bar": made.bar,
        "weights": made.weights,
        "reference": {"model": key(reference.model), "source": reference.source} if reference else None,
        "saving_usd": usd(made.saving),
        "strongest": key(made.strongest),
        "saving_vs_strongest_usd": usd(made.saving_vs_strongest),
        "backups": [key(model_id) for model_id in made.route[1:]],
        "escalate_to": key(made.escalate_to),
        "cacheable": made.cacheable,
        "adjusted_choice": key(made.observed.instead) if made.observed else None,
        "gates": made.removed_by((*MATCH_CHECKS, *GATES)),
        "candidates": [candidate(row) for row in made.candidates],
        "shadow": decision(made.shadow) if made.shadow else None,
    }


def candidate(row: Candidate) -> Document:
    return {
        "model": key_of(row.id),
        "provider": provider_of(row.id),
        "kept": row.kept,
        "reason": row.reason,
        "explanation": sentences.about(row) or None,
        "estimated_cost_usd": usd(row.estimated_cost),
        "expected_cost_usd": usd(row.expected_cost),
        "score": row.score,
        "quality": row.quality,
        "lower_bound": row.lower_bound,
        "tasks": row.tasks,
        "more_tasks": row.more_tasks,
        "affinity": row.affinity,
        "penalty": row.penalty,
    }


def attempt(made: Attempt) -> Document:
    return {
        "model": key_of(made.model),
        "provider": provider_of(made.model),
        "status": made.status,
        "purpose": made.purpose,
        "error": made.failure,
        "flaw": made.flaw,
        "http_status": made.http_status,
        "latency_ms": made.latency_ms,
        "output_limit": made.output_limit,
        "usage": usage(made.usage),
        "usage_estimated": made.estimated,
        "cost_usd": usd(made.cost),
        "usd_per_mtok": per_million(made.prices, made.usage),
    }


def usage(used: Usage | None) -> Document | None:
    return msgspec.structs.asdict(used) if used else None


def per_million(prices: Prices, used: Usage | None) -> Document:
    rate = prices.rate_for(used.input if used else 0)
    return {name: to_usd(getattr(rate, name) * 10**6) for name in Rate.__struct_fields__[1:]}


def totals(sums: Counter[str]) -> Document:
    counts = {
        name: sums[name]
        for name in ("decisions", "routed", "changed", "escalated", "cached", "failed", "refused")
    }
    return counts | {
        "cost_usd": usd(sums["cost"]),
        "saving_usd": usd(sums["saving"]),
        "escalation_usd": usd(sums["escalation_cost"]),
        "quality": mean(sums, "quality"),
        "bar": mean(sums, "bar"),
    }
