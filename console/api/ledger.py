"""Totals and recorded decisions, as the REST API and MCP give them. Totals come from the roll-ups alone."""

from collections.abc import Iterator
from itertools import islice

from console.api import documents
from console.api.documents import usd
from console.api.questions import Question
from console.api.shapes import report as shapes
from console.api.shapes.decisions import Brief, Executed
from console.gateway.errors import GatewayError
from routing.ledger import busiest, queries, search
from routing.ledger.queries import Period, Sums
from routing.ledger.record import Reader, Record, read, skim
from routing.ledger.waterfall import Waterfall

BREAKDOWNS = ("task_class", "model", "agent", "mode")
DEFAULT_LIMIT = 50
PAGE = 2000


def report(question: Question) -> shapes.Report:
    period, limit = question.period(), DEFAULT_LIMIT if question.limit is None else question.limit
    sums = queries.totals(period)
    dimensions = dict.fromkeys(filter(None, (question.group_by, *BREAKDOWNS)))
    return {
        "since": period.since,
        "until": period.until,
        "time_zone": str(period.zone),
        "label": "estimated",
        "totals": totals(sums),
        "waterfall": waterfall(sums),
        "shadow": {
            "decisions": sums["shadowed"],
            "changed": sums["shadow_changed"],
            "saving_usd": usd(sums["shadow_saving"]),
        },
        "breakdowns": {name: breakdown(period, name, name == question.group_by) for name in dimensions},
        "decisions": list(briefs(question, period, limit))
        if question.brief
        else [documents.executed(record) for record in records(question, period, limit, read)],
    }


def decision(decision_id: str) -> Executed:
    record = queries.find(decision_id)
    if record is None:
        raise GatewayError(404, "not_found", "No decision has this ID. A call appears within 2 s of its end.")
    return documents.executed(record)


def briefs(question: Question, period: Period, limit: int | None) -> Iterator[Brief]:
    return map(documents.brief, records(question, period, limit, skim))


def records(question: Question, period: Period, limit: int | None, reader: Reader) -> Iterator[Record]:
    """A page at a time, so that neither memory nor a reading transaction grows with the range."""
    size = min(limit or PAGE, PAGE)

    def paged(before: str) -> Iterator[Record]:
        while True:
            page = queries.records(search.entries(period, question.filters(), before)[:size], reader)
            yield from page
            if len(page) < size:
                return
            before = page[-1].id

    return islice(paged(question.before or ""), limit)


def breakdown(period: Period, dimension: str, whole: bool = True) -> list[shapes.Totals]:
    groups = queries.breakdown(period, dimension) if whole else busiest.breakdown(period, dimension)
    return [
        {dimension: value or None, **totals(sums)}  # type: ignore[misc]
        for value, sums in groups.items()
    ]


def totals(sums: Sums) -> shapes.Totals:
    return {
        "decisions": sums["decisions"],
        "routed": sums["routed"],
        "changed": sums["changed"],
        "escalated": sums["escalated"],
        "cached": sums["cached"],
        "failed": sums["failed"],
        "refused": sums["refused"],
        "cost_usd": usd(sums["cost"]),
        "saving_usd": usd(sums["saving"]),
        "billed_usd": usd(sums["cost"] + sums["shifted"]),
        "escalation_usd": usd(sums["escalation_cost"]),
        "quality": queries.mean(sums, "quality"),
        "bar": queries.mean(sums, "bar"),
        "shadow_saving_usd": usd(sums["shadow_saving"]),
    }


def waterfall(sums: Sums) -> shapes.Waterfall:
    steps = Waterfall.of(sums)
    return {
        "reference_usd": usd(steps.reference),
        "routing_usd": usd(steps.routing),
        "caching_usd": usd(steps.caching),
        "escalations_usd": usd(steps.escalations),
        "failed_attempts_usd": usd(steps.failed_attempts),
        "classifier_usd": usd(steps.classifier),
        "spend_usd": usd(steps.spend),
        "no_reference": {
            "decisions": sums["decisions"] - sums["referenced"],
            "cost_usd": usd(sums["cost"] - steps.spend),
        },
    }
