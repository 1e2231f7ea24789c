from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from console.accounts import changes
from console.accounts.roles import ADMINS, READERS
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.models import AliasForm
from models_registry.models import Alias


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    return render(
        request, "models/aliases.html", {"aliases": Alias.objects.select_related("model__provider")}
    )


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    saved = None if pk is None else get_object_or_404(Alias, pk=pk)
    form = AliasForm(posted(request), instance=saved)
    form.fields["name"].disabled = saved is not None
    if form.is_valid():
        with errors_on(form):
            changes.save(request.user.email, form.alias(), form.version)
            return done(request, f"{form.instance} leads to {form.instance.target}.", "aliases")
    return form_page(request, form=form, title="Edit alias" if saved else "Add an alias", back="aliases")


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    alias = get_object_or_404(Alias, pk=pk)
    return confirm(
        request,
        f"Remove the alias {alias}?",
        "Calls that send this name will be refused, unless it is also a model's key.",
        "Remove",
        lambda: changes.delete(request.user.email, alias),
        f"Removed {alias}.",
        "aliases",
    )
