from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import date
from django.views.decorators.http import require_POST

from console.accounts.roles import ADMINS, OPERATORS, READERS
from console.actions import models as actions
from console.actions import signals
from console.actions.drafts import ModelSwitch
from console.pages import backtests
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.models import ModelFilter, ModelForm, SuccessorForm
from models_registry import names
from models_registry.models import Model, Provider
from models_registry.models.model import ENABLED, UNPRICED
from models_registry.words import counted
from routing.models import RoutingSettings

PAGE_SIZE = 50
TEMPLATE = "models/index.html"


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    view = ModelFilter(request.GET)
    rows = view.rows()
    if request.method == "POST":
        if "enable" in request.POST or "disable" in request.POST:
            return switch_one(request, rows)
        switch_many(request, rows)
        if not request.htmx:
            return redirect(request.get_full_path())
    page = Paginator(rows.select_related("provider"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = summary(rows) | {"page": page, "view": view.cleaned_data}
    if request.htmx:
        return render(request, f"{TEMPLATE}#swapped_table", context)
    return render(request, TEMPLATE, context | {"providers": Provider.objects.all()})


def summary(rows: QuerySet[Model]) -> dict[str, Any]:
    counts = rows.aggregate(
        rows=Count("pk"), enabled=Count("enabled_at"), unpriced=Count("pk", filter=UNPRICED)
    )
    settings = RoutingSettings.load()
    warnings = {"retiring": actions.retiring(), "idle": settings.idle_places()}
    return warnings | {"counts": counts, "readings": signals.readings(settings.options)}


def ids(request: Visit, name: str) -> list[str]:
    return [pk for pk in request.POST.getlist(name) if pk.isascii() and pk.isdigit() and len(pk) < 19]


def switch_one(request: Visit, rows: QuerySet[Model]) -> HttpResponse:
    on = "enable" in request.POST
    chosen = Model.objects.filter(pk__in=ids(request, "enable" if on else "disable")[:1])
    actions.switch_models(request.user.email, chosen, on)
    if not request.htmx:
        return redirect(request.get_full_path())
    return render(request, f"{TEMPLATE}#swapped_row", summary(rows) | {"model": get_object_or_404(chosen)})


def switch_many(request: Visit, rows: QuerySet[Model]) -> None:
    verb, _, scope = request.POST.get("bulk", "").partition("-")
    if verb not in ("enable", "disable"):
        return
    chosen = rows if scope == "all" else Model.objects.filter(pk__in=ids(request, "selected"))
    count = actions.switch_models(request.user.email, chosen, on=verb == "enable")
    unpriced = chosen.filter(UNPRICED, ~ENABLED).count() if verb == "enable" else 0
    left_off = f" Left off for want of a price: {unpriced:,}." if unpriced else ""
    messages.success(request, f"{verb.capitalize()}d {counted(count, 'model')}.{left_off}")


@allow(READERS, write=READERS)
@require_POST
def backtest_switch(request: Visit) -> HttpResponse:
    """Of one row's switch, or else of the selection."""
    button = next((name for name in ("enable", "disable") if name in request.POST), None)
    on = button == "enable" if button else request.POST.get("bulk") == "enable-selected"
    if not (chosen := ids(request, button or "selected")):
        return backtests.refused(request, ValidationError("Select the models to backtest."), "models")
    return backtests.of_switch(request, ModelSwitch(list(map(int, chosen)), on))


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    saved = None if pk is None else get_object_or_404(Model, pk=pk)
    form = ModelForm(posted(request), saved)
    if form.is_valid():
        with errors_on(form):
            actions.save_model(request.user.email, form.instance, form.apply(), form.version)
            return done(request, f"Saved {form.instance}.", "models")
    title = f"Edit {saved}" if saved else "Add a model"
    return form_page(request, "models/form.html", form=form, model=saved, title=title, back="models")


@allow(ADMINS)
def reset(request: Visit, pk: int) -> HttpResponse:
    model = get_object_or_404(Model, pk=pk)
    return confirm(
        request,
        f"Drop the edits to {model}?",
        "Its tiers, and every fact that discovery knows, will follow their sources again.",
        "Drop edits",
        lambda: actions.reset_model(request.user.email, model),
        f"{model} follows its sources again.",
        "models",
    )


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    model = get_object_or_404(Model, pk=pk)
    return confirm(
        request,
        f"Remove {model}?",
        "Calls that name it will be refused. If its provider lists it, discovery brings it back, disabled.",
        "Remove",
        lambda: actions.remove_model(request.user.email, model),
        f"Removed {model}.",
        "models",
    )


@allow(OPERATORS)
def retirement(request: Visit, pk: int) -> HttpResponse:
    model = get_object_or_404(Model, pk=pk, retires_on__isnull=False)
    form = SuccessorForm(posted(request), model)
    if form.is_valid() and (successor := names.by_id(form.cleaned_data["successor"])):
        with errors_on(form):
            actions.hand_over(request.user.email, model, successor)
            return done(request, f"The names of {model} now lead to {successor}.", "models")
    day = date(model.retires_on, "j M Y")
    return form_page(
        request,
        "models/retirement.html",
        form=form,
        model=model,
        dependents=actions.dependents(model),
        title=f"{model} {'retired' if model.retired else 'retires'} on {day}",
        button="Alias its names",
        back="models",
    )
