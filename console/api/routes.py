"""The REST API, under /api/v1."""

from datetime import date
from typing import Annotated, Any, Literal

import msgspec
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja import errors as ninja_errors
from ninja.renderers import BaseRenderer
from pydantic import BeforeValidator, StrictBool

from benchmark import suite
from benchmark.models import Run
from benchmark.results.league import League
from console.accounts.roles import ADMINS, CALLERS, READERS
from console.actions import budgets, problems, signals
from console.actions import routing as actions
from console.api import benchmark, control, documents
from console.api.access import allow, asker
from console.api.documents import Document
from console.api.tables import as_csv
from console.gateway import hints, parsing
from console.gateway.errors import GatewayError
from routing.ledger import outcomes, queries
from routing.models import RoutingSettings
from routing.options import Strict

Format = Literal["json", "csv"]
Dimension = Literal["task_class", "model", "provider", "key", "agent", "mode", "reason"]
BLANK_IS_ABSENT = BeforeValidator(lambda text: text or None)
Day = Annotated[date | None, BLANK_IS_ABSENT]
Grouping = Annotated[Dimension | None, BLANK_IS_ABSENT]

LATEST_RUNS = 10
DEFAULT_BREAKDOWNS = ("task_class", "model", "agent", "mode")
DECISION_COLUMNS = (
    *("id", "at", "status", "key", "agent", "env", "task_class", "mode", "requested", "chosen", "served_by"),
    *("reason", "cost_usd", "reference_cost_usd", "saving_usd", "usage_estimated", "sentence"),
)
CANDIDATE_COLUMNS = (
    *("model", "provider", "kept", "reason", "estimated_cost_usd", "expected_cost_usd"),
    *("score", "quality", "lower_bound", "tasks"),
)


class Outcome(Strict):
    passed: StrictBool


class ExactMoney(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.Encoder(decimal_format="number").encode(data)


api = NinjaAPI(title="Pointsman", auth=allow(READERS), renderer=ExactMoney(), docs_url=None, openapi_url=None)


@api.get("/routing")
def routing(
    request: HttpRequest,
    since: Day = None,
    until: Day = None,
    group_by: Grouping = None,
    limit: int = 50,
    before: str = "",
    format: Format = "json",
) -> Document | HttpResponse:
    """Totals, breakdowns and recent decisions. As CSV: the breakdown if one is named, else the decisions."""
    period = queries.Period.of(since, until)
    if period.since > period.until:
        raise ValidationError({"since": "It is after `until`."})
    if not 0 <= limit <= 1000:
        raise ValidationError({"limit": "It must be from 0 to 1000."})
    totals = documents.totals(queries.totals(period))
    breakdowns = {
        name: [
            {name: value or None} | documents.totals(sums)
            for value, sums in queries.breakdown(period, name).items()
        ]
        for name in ((group_by,) if group_by else DEFAULT_BREAKDOWNS)
    }
    if format == "csv" and group_by:
        return as_csv(f"routing-by-{group_by}", (group_by, *totals), breakdowns[group_by])
    decisions = [documents.executed(record) for record in queries.recent(limit, before, period)]
    if format == "csv":
        return as_csv("decisions", DECISION_COLUMNS, decisions)
    return {
        "since": period.since,
        "until": period.until,
        "label": "estimated",
        "totals": totals,
        "breakdowns": breakdowns,
        "decisions": decisions,
    }


@api.get("/routing/decisions/{decision_id}")
def decision(request: HttpRequest, decision_id: str, format: Format = "json") -> Document | HttpResponse:
    record = queries.find(decision_id)
    if record is None:
        raise GatewayError(404, "not_found", "No decision has this ID. A call appears within 2 s of its end.")
    return with_candidates(documents.executed(record), format)


@api.post("/routing/decisions/{decision_id}/outcome", auth=allow(CALLERS))
def outcome(request: HttpRequest, decision_id: str) -> Document:
    """The caller's verdict on an answer. It may be sent at once, before the call can be read here."""
    with problems.at():
        passed = Outcome.model_validate(parsing.decode(body_of(request))).passed
    who = asker(request)
    result = outcomes.report(decision_id, "" if who.role in ADMINS else who.key.name, passed)
    if result == "unknown":
        raise GatewayError(404, "not_found", "No call of this key has this ID.")
    if result == "unanswered":
        raise GatewayError(409, "not_answered", "This call got no answer to judge.")
    return {"id": decision_id, "passed": passed}


@api.get("/routing/signals")
def routing_signals(request: HttpRequest, format: Format = "json") -> Document | HttpResponse:
    tracked = list(signals.readings(RoutingSettings.load().options).values())
    rows = [control.signal(reading) for reading in tracked]
    if format == "csv":
        return as_csv("routing-signals", control.SIGNAL_COLUMNS, rows)
    return {"counts": signals.counts(tracked), "models": rows}


@api.get("/budgets")
def spend_against_budgets(request: HttpRequest, format: Format = "json") -> Document | HttpResponse:
    rows = [control.budget(standing) for standing in budgets.standings()]
    return as_csv("budgets", control.BUDGET_COLUMNS, rows) if format == "csv" else {"budgets": rows}


@api.get("/routing/settings")
def settings(request: HttpRequest, format: Format = "json") -> Document | HttpResponse:
    row = RoutingSettings.load()
    if format == "csv":
        rows = ({"setting": name, "value": value} for name, value in row.state().items())
        return as_csv("routing-settings", ("setting", "value"), rows)
    return row.options.model_dump()


@api.patch("/routing/settings", auth=allow(ADMINS))
def change_settings(request: HttpRequest) -> Document:
    """A JSON merge patch: what it leaves out stays, and null resets a value."""
    return actions.change_settings(
        asker(request).actor, parsing.decode(body_of(request))
    ).options.model_dump()


@api.post("/routing/check")
def check(request: HttpRequest, format: Format = "json") -> Document | HttpResponse:
    """The decision for a chat request. Nothing is called or recorded."""
    headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
    record = actions.check(body_of(request), hints.from_headers(headers), asker(request).key)
    return with_candidates(documents.checked(record), format)


@api.get("/benchmark")
def league(request: HttpRequest, task_class: str = "", format: Format = "json") -> Document | HttpResponse:
    """The league tables, and the latest runs. As CSV: the tables' rows."""
    tables = League().tables(task_class)
    if format == "csv":
        return as_csv("league", benchmark.COLUMNS, benchmark.flat_rows(tables))
    return {
        "suite_version": suite.VERSION,
        "classes": [benchmark.table(table) for table in tables],
        "runs": [benchmark.run(run) for run in Run.objects.all()[:LATEST_RUNS]],
    }


def body_of(request: HttpRequest) -> bytes:
    if "Transfer-Encoding" in request.headers:
        raise GatewayError(411, "length_required", "Send the body with a Content-Length, not in chunks.")
    return request.body


def with_candidates(document: Document, format: Format) -> Document | HttpResponse:
    return as_csv("candidates", CANDIDATE_COLUMNS, document["candidates"]) if format == "csv" else document


def respond(request: HttpRequest, error: Any) -> HttpResponse:
    """Every error has the gateway's shape."""
    match error:
        case ValidationError():
            error = GatewayError(400, "invalid_request", problems.one_line(error))
        case ninja_errors.ValidationError():
            said = " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors)
            error = GatewayError(400, "invalid_request", said)
        case ninja_errors.AuthenticationError():
            error = GatewayError(401, "invalid_api_key", "The API key is missing, wrong or revoked.")
        case ninja_errors.HttpError():
            error = GatewayError(error.status_code, "wrong_role", error.message)
        case RequestDataTooBig():
            error = parsing.too_large()
    return HttpResponse(error.body(), status=error.status, content_type="application/json")


for kind in (
    GatewayError,
    ValidationError,
    RequestDataTooBig,
    ninja_errors.ValidationError,
    ninja_errors.AuthenticationError,
    ninja_errors.HttpError,
):
    api.add_exception_handler(kind, respond)
