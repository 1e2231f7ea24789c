from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from console.accounts.roles import READERS
from console.pages.access import Visit, allow
from console.pages.explain import explained
from console.pages.flow import public_url
from models_registry.models import Provider
from routing.ledger import queries
from routing.ledger.record import skim

PAGE_SIZE = 50


@allow(READERS)
def home(request: Visit) -> HttpResponse:
    return redirect("decisions" if Provider.objects.exists() else "providers")


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    records = queries.recent(PAGE_SIZE + 1, before=request.GET.get("before", ""), reader=skim)
    context = {
        "records": records[:PAGE_SIZE],
        "older": records[PAGE_SIZE - 1].id if len(records) > PAGE_SIZE else None,
        "totals": queries.totals(queries.Period.of()),
        "gateway": f"{public_url(request)}/v1",
    }
    return render(request, "decisions/index.html", context)


@allow(READERS)
def detail(request: Visit, decision_id: str) -> HttpResponse:
    record = queries.find(decision_id)
    if record is None:
        raise Http404
    return render(
        request, "decisions/detail.html", explained(record) | {"calls": record.errands + record.attempts}
    )
