from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from console.accounts.roles import READERS
from console.actions import routing as actions
from console.actions import signals
from console.actions.drafts import SettingsEdit
from console.gateway.controls import Key
from console.gateway.errors import GatewayError
from console.pages import backtests
from console.pages.access import Visit, allow
from console.pages.explain import explained
from console.pages.flow import done, errors_on, posted
from console.pages.forms.calls import CheckForm
from console.pages.forms.routing import SettingsForm
from routing.models import RoutingSettings

TEMPLATE = "routing/settings.html"


@allow(READERS)
def settings(request: Visit) -> HttpResponse:
    return settings_form(request)


@allow(READERS, write=READERS)
def draft(request: Visit) -> HttpResponse:
    """The same form, for those who may only backtest it."""
    return settings_form(request)


def settings_form(request: Visit) -> HttpResponse:
    form = SettingsForm(backtests.form_data(request), RoutingSettings.load())
    warning = ""
    if request.method == "POST" and form.is_valid():
        with errors_on(form):
            edit = SettingsEdit.of(form.patch(), form.version)
            if backtests.is_asked_for(request):
                return backtests.of_form(request, edit)
            warning = edit.warning()
            if not warning or request.POST.get("warned") == str(edit.patch["retention_days"]):
                edit.apply(request.user.email)
                return done(request, "Saved. The gateway follows within a second.", "routing")
    context = {"form": form, "warning": warning, "check": CheckForm(), "mechanisms": mechanisms()}
    return render(request, TEMPLATE, context)


@allow(READERS, write=READERS)
def check(request: Visit) -> HttpResponse:
    form = CheckForm(posted(request))
    context: dict[str, Any] = {"check": form}
    if form.is_valid():
        try:
            record = actions.check(form.chat_request(), {}, Key("", may_call=False))
            context |= explained(record)
        except GatewayError as error:
            form.add_error(None, error.message)
    if request.htmx:
        return render(request, f"{TEMPLATE}#check", context)
    return render(
        request,
        TEMPLATE,
        context | {"form": SettingsForm(None, RoutingSettings.load()), "mechanisms": mechanisms()},
    )


def mechanisms() -> list[signals.Report]:
    return [signals.report(name) for name in signals.MECHANISMS]
