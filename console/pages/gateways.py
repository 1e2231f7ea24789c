from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from console.accounts.roles import ADMINS, OPERATORS
from console.actions import gateways
from console.fleet.briefing import signer
from console.fleet.models import DetachedGateway
from console.pages.access import Visit, allow
from console.pages.flow import confirm, errors_on, form_page, posted, public_url
from console.pages.forms.gateways import GatewayForm


@allow(OPERATORS)
def index(request: Visit) -> HttpResponse:
    context = {"standings": gateways.standings(), "public_key": signer().public_key}
    return render(request, "gateways/index.html", context)


@allow(ADMINS)
def add(request: Visit) -> HttpResponse:
    form = GatewayForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return form_page(
                request,
                "gateways/added.html",
                title=f"The environment for {form.instance}",
                lede="Copy it now. Only the token's hash is stored, so it cannot be shown again.",
                environment=gateways.add(request.user.email, form.instance),
                console=public_url(request),
                back="gateways",
            )
    return form_page(request, form=form, title="Add a gateway", button="Add gateway", back="gateways")


@allow(ADMINS)
def revoke(request: Visit, pk: int) -> HttpResponse:
    gateway = get_object_or_404(DetachedGateway, pk=pk)
    return confirm(
        request,
        f"Revoke {gateway}?",
        "It refuses every call as soon as it hears, and its records are no longer taken. "
        "This cannot be undone.",
        "Revoke",
        lambda: gateways.revoke(request.user.email, gateway),
        f"Revoked {gateway}.",
        "gateways",
    )
