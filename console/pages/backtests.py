from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render, resolve_url
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from console.accounts import changes
from console.accounts.roles import ADMINS, READERS
from console.actions import backtests as actions
from console.actions import problems
from console.actions.drafts import Draft, ModelSwitch, PolicyEdit, PolicySwitch, SettingsEdit
from console.backtests.models import PERIODS, Backtest
from console.pages.access import Visit, allow
from routing.models import RoutingSettings

MOST_LINES = 100
HOMES = {SettingsEdit: "routing", PolicyEdit: "policies", PolicySwitch: "policies", ModelSwitch: "models"}
NOT_TYPED = ("csrfmiddlewaretoken", "backtest", "warned")
OVERTAKEN = "What this draft changes has been changed since. Make the draft again from what is saved now."

ROWS = Backtest.objects.defer("terms")


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    return render(request, "backtests/index.html", {"backtests": ROWS.all(), "kept": actions.KEPT})


@allow(READERS)
def detail(request: Visit, pk: int) -> HttpResponse:
    backtest = get_object_or_404(ROWS, pk=pk)
    if request.htmx:
        if backtest.is_open:
            return render(request, "backtests/detail.html#progress", {"backtest": backtest})
        return HttpResponseClientRefresh()
    context = {
        "backtest": backtest,
        "report": backtest.report,
        "periods": PERIODS,
        "most": MOST_LINES,
        "outdated": not backtest.saved_by and actions.is_outdated(backtest),
        "form_url": form_url(backtest),
    }
    return render(request, "backtests/detail.html", context)


@allow(READERS, write=READERS)
@require_POST
def repeat(request: Visit, pk: int) -> HttpResponse:
    backtest = get_object_or_404(ROWS, pk=pk)
    days = next((days for days in PERIODS if str(days) == request.POST.get("days")), backtest.days)
    try:
        return redirect("backtest", actions.repeat(request.user.email, backtest, days).pk)
    except ValidationError as error:
        return refused(request, error, "backtest", pk)


@allow(ADMINS)
@require_POST
def save(request: Visit, pk: int) -> HttpResponse:
    backtest = get_object_or_404(ROWS, pk=pk)
    try:
        actions.save(request.user.email, backtest)
    except ValidationError as error:
        return refused(request, error, "backtest", pk)
    messages.success(request, "Saved. The gateway follows within a second.")
    return redirect(HOMES[type(actions.draft_of(backtest))])


def is_asked_for(request: Visit) -> bool:
    """Whether a posted form is to be backtested. Only an admin's is ever saved."""
    return "backtest" in request.POST or not request.user.is_admin


def of_form(request: Visit, draft: Draft) -> HttpResponse:
    """Raises `ValidationError`, for the form to show."""
    typed = request.POST.copy()
    for name in NOT_TYPED:
        typed.pop(name, None)
    return go_to(request, "backtest", actions.start(request.user.email, draft, typed=typed.urlencode()).pk)


def of_switch(request: Visit, draft: Draft) -> HttpResponse:
    try:
        return go_to(request, "backtest", actions.start(request.user.email, draft).pk)
    except ValidationError as error:
        return refused(request, error, HOMES[type(draft)])


def form_url(backtest: Backtest) -> str | None:
    """Where its draft can be taken up again."""
    query = {"draft": backtest.pk}
    match actions.draft_of(backtest):
        case SettingsEdit() if QueryDict(backtest.typed).get("version") == settings_version():
            return reverse("routing", query=query)
        case PolicyEdit(pk=pk):
            return reverse("policy-draft" if pk else "policy-new-draft", args=[pk] if pk else [], query=query)
    return None


def settings_version() -> str:
    return changes.version(RoutingSettings.load().state())


def form_data(request: Visit) -> QueryDict | None:
    """What was posted, or else what was typed for the backtest that the address names."""
    if request.method == "POST":
        return request.POST
    if not (pk := request.GET.get("draft")):
        return None
    if not (pk.isascii() and pk.isdigit() and len(pk) < 19):
        raise Http404
    return QueryDict(get_object_or_404(ROWS, pk=pk).typed) or None


def refused(request: Visit, error: ValidationError, page: str, *arguments: int) -> HttpResponse:
    messages.error(request, OVERTAKEN if changes.STALE in error.messages else problems.one_line(error))
    return go_to(request, page, *arguments)


def go_to(request: Visit, page: str, *arguments: int) -> HttpResponse:
    url = resolve_url(page, *arguments)
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
