"""The REST API, under /api/v1."""

from itertools import takewhile
from typing import Literal

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import Query

from benchmark.results.league import League
from console.accounts.roles import ADMINS, CALLERS, READERS
from console.actions import budgets, problems, signals
from console.actions import routing as actions
from console.api import benchmark, bodies, control, documents, errors, ledger, outcomes, trends
from console.api.access import allow, asker
from console.api.bodies import Outcome, body_of, headers_of
from console.api.documents import Document
from console.api.openapi import Api, gives
from console.api.questions import Question
from console.api.shapes.benchmark import Benchmark
from console.api.shapes.control import Budget, Budgets, Signal, Signals
from console.api.shapes.decisions import Checked, Executed, Judged
from console.api.shapes.report import Report, Totals
from console.api.shapes.trends import History, Measurement
from console.api.tables import as_csv
from console.downloads import abandoned
from console.gateway import hints, parsing
from routing.models import RoutingSettings
from routing.options import RoutingOptions

Format = Literal["json", "csv"]

DECISION_COLUMNS = (
    *("id", "at", "status", "key", "agent", "env", "task_class", "mode", "requested", "chosen", "served_by"),
    *("reason", "cost_usd", "reference_cost_usd", "saving_usd", "usage_estimated", "sentence"),
    *("routed", "changed", "escalated", "escalation_usd", "shadow_saving_usd", "passed", "advice"),
)
CANDIDATE_COLUMNS = (
    *("model", "provider", "kept", "reason", "estimated_cost_usd", "expected_cost_usd"),
    *("score", "quality", "lower_bound", "tasks"),
)
INTRODUCTION = """Send `Authorization: Bearer KEY`, or be signed in to the console.
Admins, operators and analysts may use a route unless it says otherwise.
Money is in US dollars, as exact numbers. `format=csv` gives a table."""


api = Api(
    title="Pointsman",
    version="1",
    description=INTRODUCTION,
    auth=allow(READERS),
    docs_url=None,
    urls_namespace="api",
)
for kind in errors.EXPECTED:
    api.add_exception_handler(kind, errors.respond)


@api.get("/routing", **gives(Report, "Totals, savings and recent decisions", "Decisions"))
def routing(request: HttpRequest, question: Query[Question], format: Format = "json") -> HttpResponseBase:
    """Days are in the workspace's time zone. Filters narrow the listed decisions, and not the figures.

    As CSV: the breakdown if `group_by` is given, else the decisions.
    """
    if format == "json":
        return as_json(ledger.report(question))
    period = question.period()
    if name := question.group_by:
        return as_csv(f"routing-by-{name}", (name, *Totals.__annotations__), ledger.breakdown(period, name))
    rows = ledger.briefs(question, period, question.limit)
    return as_csv("decisions", DECISION_COLUMNS, takewhile(lambda _: not abandoned(request.META), rows))


@api.get("/routing/decisions/{decision_id}", **gives(Executed, "One decision in full", "Decisions"))
def decision(request: HttpRequest, decision_id: str, format: Format = "json") -> HttpResponseBase:
    """It can be read within 2 s of its call's end. As CSV: its candidates."""
    return with_candidates(ledger.decision(decision_id), format)


@api.post(
    "/routing/decisions/{decision_id}/outcome",
    auth=allow(CALLERS),
    openapi_extra=bodies.OUTCOME,
    **gives(Judged, "Report a verdict, or the usage of your own call", "Decisions"),
)
def outcome(request: HttpRequest, decision_id: str) -> HttpResponse:
    """For the key that made the call, and admins. It may be sent before the call can be read here."""
    with problems.at():
        said = Outcome.model_validate(parsing.decode(body_of(request)))
    who = asker(request)
    return as_json(outcomes.report(decision_id, "" if who.role in ADMINS else who.key.name, said))


@api.post("/routing/check", openapi_extra=bodies.CHECK, **gives(Checked, "Check a decision", "Decisions"))
def check(request: HttpRequest, format: Format = "json") -> HttpResponseBase:
    """The decision for a chat request. Nothing is called or recorded. As CSV: its candidates."""
    record = actions.check(body_of(request), hints.from_headers(headers_of(request)), asker(request).key)
    return with_candidates(documents.checked(record), format)


@api.get("/routing/settings", **gives(RoutingOptions, "The routing settings", "Controls"))
def settings(request: HttpRequest, format: Format = "json") -> HttpResponseBase:
    """As `[routing]` in a configuration file. As CSV: one row a setting."""
    row = RoutingSettings.load()
    if format == "csv":
        rows = [{"setting": name, "value": value} for name, value in row.state().items()]
        return as_csv("routing-settings", ("setting", "value"), rows)
    return as_json(row.options.model_dump())


@api.patch(
    "/routing/settings",
    auth=allow(ADMINS),
    openapi_extra=bodies.SETTINGS,
    **gives(RoutingOptions, "Change the routing settings", "Controls"),
)
def change_settings(request: HttpRequest) -> HttpResponse:
    """For admins. A JSON merge patch: what it leaves out stays, and null resets a value."""
    changed = actions.change_settings(asker(request).actor, parsing.decode(body_of(request)))
    return as_json(changed.options.model_dump())


@api.get("/routing/signals", **gives(Signals, "Models' health, penalties and cooldowns", "Controls"))
def routing_signals(request: HttpRequest, format: Format = "json") -> HttpResponseBase:
    tracked = list(signals.readings(RoutingSettings.load().options).values())
    rows = [control.signal(reading) for reading in tracked]
    if format == "csv":
        return as_csv("routing-signals", Signal.__annotations__, rows)
    return as_json(Signals(counts=signals.counts(tracked), models=rows))


@api.get("/budgets", **gives(Budgets, "Spend against budgets", "Controls"))
def spend_against_budgets(request: HttpRequest, format: Format = "json") -> HttpResponseBase:
    rows = [control.budget(standing) for standing in budgets.standings()]
    if format == "csv":
        return as_csv("budgets", Budget.__annotations__, rows)
    return as_json(Budgets(budgets=rows))


@api.get("/benchmark", **gives(Benchmark, "League tables and the latest runs", "Evidence"))
def league(request: HttpRequest, task_class: str = "", format: Format = "json") -> HttpResponseBase:
    """`task_class` picks one table. As CSV: the tables' rows."""
    if format == "csv":
        return as_csv("league", benchmark.COLUMNS, benchmark.flat_rows(League().tables(task_class)))
    return as_json(benchmark.overview(task_class))


@api.get("/benchmark/history", **gives(History, "Every score over time, and the open flags", "Evidence"))
def history(
    request: HttpRequest, task_class: str = "", model: str = "", format: Format = "json"
) -> HttpResponseBase:
    """`model` is a family. As CSV: the scores."""
    found = trends.history(task_class, model)
    if format == "csv":
        return as_csv("history", Measurement.__annotations__, found["scores"])
    return as_json(found)


def as_json(document: Document) -> HttpResponse:
    """Past django-ninja, which would validate every field again."""
    return HttpResponse(documents.encode(document), "application/json; charset=utf-8")


def with_candidates(document: Checked, format: Format) -> HttpResponseBase:
    if format == "csv":
        return as_csv("candidates", CANDIDATE_COLUMNS, document["candidates"])
    return as_json(document)
