from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from console.accounts.roles import ADMINS, READERS
from console.actions import providers as actions
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.providers import CatalogueForm, ProviderForm
from models_registry import health
from models_registry.catalogue import store
from models_registry.models import Provider
from routing.models import RoutingSettings

DOTS = 30


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    providers = Provider.objects.annotate(rows=Count("models"), enabled=Count("models__enabled_at"))
    windows, interval = health.windows(), RoutingSettings.load().options.health_check_seconds
    cards = [
        (provider, windows[provider.name][-DOTS:], health.state(windows[provider.name], interval))
        for provider in providers.order_by("name")
    ]
    return render(request, "providers/index.html", {"cards": cards})


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    saved = None if pk is None else get_object_or_404(Provider, pk=pk)
    form = ProviderForm(posted(request), instance=saved)
    tested = ""
    if form.is_valid():
        with errors_on(form):
            provider = form.provider()
            if "test" in request.POST:
                tested = actions.try_provider(provider)
            else:
                actions.save_provider(request.user.email, provider, form.version)
                with suppress(ValidationError):  # its badge tells
                    actions.try_provider(provider, keep=True)
                return done(request, f"Saved {provider}.", "providers")
    title = f"Edit {saved}" if saved else "Connect a provider"
    return form_page(request, "providers/form.html", form=form, title=title, tested=tested, back="providers")


@allow(ADMINS)
@require_POST
def test(request: Visit, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    try:
        messages.success(request, f"{provider}: {actions.try_provider(provider, keep=True)}")
    except ValidationError as error:
        messages.error(request, f"{provider}: {error.messages[0]}")
    return redirect("providers")


@allow(ADMINS)
@require_POST
def discover(request: Visit, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    try:
        messages.info(request, f"{provider}: {actions.discover(request.user.email, provider)}")
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return redirect("providers")
    return redirect(reverse("models", query={"provider": provider.name}))


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    return confirm(
        request,
        f"Remove {provider}?",
        "Its credential and its models go with it. Past decisions and evidence stay.",
        "Remove",
        lambda: actions.remove_provider(request.user.email, provider),
        f"Removed {provider}.",
        "providers",
    )


@allow(READERS)
def catalogue(request: Visit) -> HttpResponse:
    form = CatalogueForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            file = form.cleaned_data["file"]
            source = file.name if file else form.cleaned_data["url"]
            content = file.read(store.MAX_BYTES + 1) if file else None
            messages.info(request, actions.refresh_catalogue(request.user.email, source, content))
            return redirect("catalogue")
    return render(request, "models/catalogue.html", {"form": form, "catalogue": store.current()})
