"""Decisions as the REST API and MCP give them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, overload

import msgspec
from msgspec.structs import asdict

from console.api.shapes import decisions as shapes
from models_registry.money import Pico, to_usd
from models_registry.prices import Prices, Rate, Usage
from routing.ledger import story
from routing.ledger.record import Attempt, Hit, Record
from routing.scoring import sentences
from routing.scoring.decision import Candidate, Decision, key_of, provider_of
from routing.scoring.field import GATES, MATCH_CHECKS

Document = Mapping[str, Any]

encode = msgspec.json.Encoder(decimal_format="number").encode


@overload
def usd(amount: Pico) -> Decimal: ...
@overload
def usd(amount: Pico | None) -> Decimal | None: ...
def usd(amount: Pico | None) -> Decimal | None:
    return None if amount is None else to_usd(amount)


def key(model_id: str | None) -> str | None:
    return key_of(model_id) if model_id else None


def checked(record: Record) -> shapes.Checked:
    """A decision that was not acted on, or the part of a call that came before acting on it."""
    return {**call(record), **decision(record.decision), "events": story.events(record)}


def advised(record: Record) -> shapes.Advised:
    route = record.decision.route if record.followed else ()
    return {
        **call(record),
        **choice(record.decision),
        "status": record.status,
        "keep_own_model": not route,
        "model_id": key_of(route[0]) if route else None,
        "fallbacks": [{"provider": provider_of(each), "model_id": key_of(each)} for each in route[1:]],
    }


def advised_in_full(record: Record) -> shapes.AdvisedInFull:
    return {**advised(record), **checked(record)}


def brief(record: Record) -> shapes.Brief:
    """Needs no candidates. Its saving is of the real usage, where the decision's was of an estimate."""
    refusal = record.refusal
    return {
        **call(record),
        **choice(record.decision),
        "reason": record.reason,
        "sentence": refusal.sentence if refusal and not record.served_by else record.decision.sentence,
        "status": record.status,
        "advice": ("given" if record.advice.given else "keep_own_model") if record.advice else None,
        "served_by": key(record.served_by),
        "routed": record.routed,
        "changed": record.changed,
        "escalated": bool(record.escalations),
        "escalation_usd": usd(sum(each.cost for each in record.escalations)),
        "passed": record.passed,
        "usage_estimated": record.estimated,
        "cost_usd": usd(record.cost),
        "reference_cost_usd": usd(record.reference_cost),
        "saving_usd": usd(record.saving),
        "shadow_saving_usd": usd(record.shadow_saving),
    }


def executed(record: Record) -> shapes.Executed:
    return {
        **checked(record),
        **brief(record),
        "gates": record.removed_by((*MATCH_CHECKS, *GATES)),
        "attempts": [attempt(each) for each in record.attempts],
        "errands": [attempt(each) for each in record.errands],
        "cache_hit": cache_hit(record.hit) if record.hit else None,
        "usage": usage(record.usage),
        "saving_vs_strongest_usd": usd(record.saving_vs_strongest),
    }


def call(record: Record) -> shapes.Call:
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
        "protocol": request.protocol,
        "relies_on": sorted(request.relies_on),
        "classified": request.classified is not None,
        "escalate_from": request.escalate_from,
    }


def choice(made: Decision) -> shapes.Choice:
    return {
        "mode": made.mode,
        "task_class": made.task_class,
        "chosen": key(made.chosen),
        "provider": provider_of(made.chosen) if made.chosen else None,
        "rule": made.rule,
        "reason": made.reason,
        "sentence": made.sentence,
        "saving_usd": usd(made.saving),
    }


def decision(made: Decision) -> shapes.Decision:
    reference = made.reference
    return {
        **choice(made),
        "policies": made.policies,
        "max_cost_usd": usd(made.max_cost),
        "bar": made.bar,
        "weights": asdict(made.weights) if made.weights else None,
        "reference": {"model": key_of(reference.model), "source": reference.source} if reference else None,
        "strongest": key(made.strongest),
        "saving_vs_strongest_usd": usd(made.saving_vs_strongest),
        "backups": [key_of(model_id) for model_id in made.route[1:]],
        "escalate_to": key(made.escalate_to),
        "cacheable": made.cacheable,
        "adjusted_choice": key(made.observed.instead) if made.observed else None,
        "gates": made.removed_by((*MATCH_CHECKS, *GATES)),
        "candidates": [candidate(row) for row in made.candidates],
        "shadow": decision(made.shadow) if made.shadow else None,
    }


def candidate(row: Candidate) -> shapes.Candidate:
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
        "penalty": asdict(row.penalty) if row.penalty else None,
    }


def attempt(made: Attempt) -> shapes.Attempt:
    return {
        "model": key_of(made.model),
        "provider": provider_of(made.model),
        "status": made.status,
        "purpose": made.purpose,
        "error": made.failure,
        "flaw": made.flaw,
        "adapted": made.adapted,
        "http_status": made.http_status,
        "latency_ms": made.latency_ms,
        "output_limit": made.output_limit,
        "usage": usage(made.usage),
        "usage_estimated": made.estimated,
        "cost_usd": usd(made.cost),
        "usd_per_mtok": per_million(made.prices, made.usage),
    }


def cache_hit(hit: Hit) -> shapes.CacheHit:
    return {"source": hit.source, "similarity": hit.similarity, "usage": usage(hit.usage)}


def usage(used: Usage | None) -> dict[str, int] | None:
    return asdict(used) if used else None


def per_million(prices: Prices, used: Usage | None) -> dict[str, Decimal]:
    rate = prices.rate_for(used.input if used else 0)
    return {name: to_usd(getattr(rate, name) * 10**6) for name in Rate.__struct_fields__[1:]}
