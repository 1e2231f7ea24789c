from django.http import Http404, HttpResponse
from django.shortcuts import render

from console.accounts.roles import ADMINS, READERS
from console.actions import signals
from console.actions.routing import change_settings
from console.pages.access import Visit, allow
from console.pages.flow import done, errors_on, form_page, posted
from console.pages.forms.mechanisms import MechanismForm, PromotionForm
from routing.models import RoutingSettings


@allow(READERS)
def readings(request: Visit) -> HttpResponse:
    options = RoutingSettings.load().options
    tracked = list(signals.readings(options).values())
    context = {"readings": tracked, "counts": signals.counts(tracked), "options": options}
    return render(request, "routing/signals.html", context)


def report_on(name: str) -> signals.Report:
    if name not in signals.MECHANISMS:
        raise Http404
    return signals.report(name)


@allow(ADMINS)
def edit(request: Visit, name: str) -> HttpResponse:
    report = report_on(name)
    form = MechanismForm(posted(request), name, report.options)
    if form.is_valid():
        with errors_on(form, under=f"mechanisms.{name}"):
            change_settings(request.user.email, {"mechanisms": {name: form.patch()}}, form.version)
            return done(request, "Saved. The gateway follows within a second.", "routing")
    return form_page(request, form=form, title=report.label, lede=report.purpose, back="routing")


@allow(ADMINS)
def promote(request: Visit, name: str) -> HttpResponse:
    report, form = report_on(name), PromotionForm(posted(request))
    if form.is_valid():
        with errors_on(form, under=f"mechanisms.{name}"):
            change_settings(request.user.email, {"mechanisms": {name: {"mode": "auto"}}}, form.version)
            return done(request, f"{report.label}: now in auto.", "routing")
    return form_page(
        request,
        "routing/promotion.html",
        form=form,
        report=report,
        title=f"{report.label}: promote to auto?",
        lede="It will act on live calls within a second. You can set it back at any time.",
        button="Promote to auto",
        back="routing",
    )
