import time

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.accounts.roles import READERS
from console.pages.access import Visit, allow
from console.pages.explain import explained
from console.pages.flow import public_url
from console.pages.forms.ranges import range_of
from routing.ledger import queries, search
from routing.ledger.models import DAY
from routing.ledger.queries import Period
from routing.ledger.record import skim
from routing.models import RoutingSettings

PAGE_SIZE = 50
MOST_OPTIONS = 200
LABELS = {
    "task_class": "Task class",
    "model": "Model",
    "provider": "Provider",
    "key": "Key",
    "agent": "Agent",
    "mode": "Mode",
    "reason": "Reason",
    "status": "Status",
    "kind": "Kind",
}
KINDS = {
    "routed": "Chosen by the router",
    "changed": "Moved from the named model",
    "escalated": "Escalated",
    "cached": "From the cache",
    "caching": "Changed by a cache",
    "failed_over": "Paid for a failed attempt",
    "classified": "Paid for the classifier",
    "shadow_changed": "Would move, in shadow",
    "referenced": "With a reference",
    "unreferenced": "With no reference",
}


def behind(period: Period, **filters: str) -> str:
    """The address of the decisions behind a figure."""
    return reverse("decisions", query={"since": str(period.since), "until": str(period.until)} | filters)


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    sought = request.GET.get("id", "").strip().lower()
    if sought and queries.find(sought):
        return redirect("decision", sought)
    days, closed = range_of(request.GET), {"status": search.STATUSES, "kind": search.KINDS}
    filters = {
        name: value
        for name in search.FILTERS
        if (value := request.GET.get(name)) and value in closed.get(name, [value])
    }
    found = search.entries(days.period, filters, request.GET.get("before", ""))
    records = queries.records(found[: PAGE_SIZE + 1], skim)
    kept_for = RoutingSettings.load().options.retention_days
    context = {
        "range": days,
        "period": days.period,
        "sought": sought,
        "kept_for": kept_for if kept_for and days.period.start < time.time() - kept_for * DAY else None,
        "filters": filters,
        "selects": [
            (name, LABELS[name], filters.get(name), each)
            for name, each in options(days.period, filters).items()
        ],
        "export": behind(days.period, **filters).partition("?")[2],
        "records": records[:PAGE_SIZE],
        "older": records[PAGE_SIZE - 1].id if len(records) > PAGE_SIZE else None,
        "gateway": f"{public_url(request)}/v1",
    }
    return render(request, "decisions/index.html", context)


def options(period: Period, filters: dict[str, str]) -> dict[str, dict[str, str]]:
    """The commonest values of each filter, with the one in force."""
    found = {}
    for name in search.DIMENSIONS:
        common = [value or search.BLANK for value in queries.breakdown(period, name, queries.CALLS)]
        values = sorted({*common[:MOST_OPTIONS], *filter(None, [filters.get(name)])})
        found[name] = {value: "None" if value == search.BLANK else value for value in values}
    return found | {"status": {each: each for each in search.STATUSES}, "kind": KINDS}


@allow(READERS)
def detail(request: Visit, decision_id: str) -> HttpResponse:
    record = queries.find(decision_id)
    if record is None:
        raise Http404
    context = explained(record) | {"calls": record.errands + record.attempts}
    return render(request, "decisions/detail.html", context)
