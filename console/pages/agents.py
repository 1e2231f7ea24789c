from datetime import datetime
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render

from console.accounts.roles import READERS
from console.actions.routing import current_snapshot
from console.pages.access import Visit, allow
from routing.ledger import queries
from routing.models import Capture, CapturedCall, Release, RoutingSettings

PAGE_SIZE = 50
MOST_ENDED = 20


class Agent(NamedTuple):
    name: str
    sums: queries.Sums
    capture: Capture | None
    captured: int


class Standing(NamedTuple):
    release: Release
    lapses_at: datetime
    idle: str  # why a current one moves no call


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    traffic = queries.breakdown(queries.Period.of(), "agent", ("decisions", "cost"))
    captures = {each.agent: each for each in Capture.objects.all()}
    counts = dict(CapturedCall.objects.values_list("capture__agent").annotate(Count("pk")))
    agents = [
        Agent(name, traffic.get(name, queries.Sums()), captures.get(name), counts.get(name, 0))
        for name in dict.fromkeys([*captures, *traffic])
        if name
    ]
    page = Paginator(agents, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "agents/index.html", {"page": page, "standings": standings()})


def standings() -> list[Standing]:
    options, enabled = RoutingSettings.load().options, current_snapshot().models

    def idle(release: Release) -> str:
        if options.mode != "on":
            return "It applies only while the router is on."
        return "" if release.model in enabled else "Its model is not enabled, so the backup takes its calls."

    releases = [*Release.current(), *Release.objects.exclude(end="")[:MOST_ENDED]]
    return [Standing(each, each.lapses_at(options), idle(each)) for each in releases]
