from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from console.accounts import changes
from console.accounts.models import ApiKey
from console.accounts.roles import ADMINS, OPERATORS
from console.actions import accounts
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted, public_url
from console.pages.forms.accounts import KeyForm


@allow(OPERATORS)
def index(request: Visit) -> HttpResponse:
    keys = ApiKey.objects.order_by(F("revoked_at").desc(nulls_first=True), "name")
    return render(request, "accounts/keys.html", {"keys": keys})


@allow(ADMINS)
def create(request: Visit) -> HttpResponse:
    form = KeyForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            secret = accounts.create_key(request.user.email, form.instance)
            return form_page(
                request,
                "accounts/shown_once.html",
                title=f"The key for {form.instance}",
                lede="Copy it now. Only its hash is stored, so it cannot be shown again.",
                secret=secret,
                gateway=form.instance.for_gateway().may_call and f"{public_url(request)}/v1",
                back="keys",
            )
    return form_page(request, form=form, title="Create an API key", button="Create key", back="keys")


@allow(ADMINS)
def edit(request: Visit, pk: int) -> HttpResponse:
    form = KeyForm(posted(request), instance=get_object_or_404(ApiKey, pk=pk))
    if form.is_valid():
        with errors_on(form):
            changes.save(request.user.email, form.instance, form.version)
            return done(request, f"Saved {form.instance}.", "keys")
    return form_page(request, form=form, title="Edit API key", back="keys")


@allow(ADMINS)
def revoke(request: Visit, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=pk)
    return confirm(
        request,
        f"Revoke {key}?",
        "Calls with it are refused within a second. This cannot be undone.",
        "Revoke",
        lambda: accounts.revoke_key(request.user.email, key),
        f"Revoked {key}.",
        "keys",
    )
