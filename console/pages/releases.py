from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from benchmark.models import Candidate
from console.accounts.roles import ADMINS
from console.actions import releases as actions
from console.pages.access import Visit, allow
from routing.models import Release
from routing.scoring.decision import key_of

REASON = forms.CharField(required=False, max_length=500)


@allow(ADMINS)
@require_POST
def make(request: Visit, pk: int) -> HttpResponse:
    candidate = get_object_or_404(Candidate, pk=pk)
    try:
        release = actions.make(request.user.email, candidate, REASON.clean(request.POST.get("reason")))
        said = f"Released {release.agent} to {key_of(release.model)}. It applies while the router is on."
        messages.success(request, said)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return back(request)


@allow(ADMINS)
@require_POST
def undo(request: Visit, pk: int) -> HttpResponse:
    release = get_object_or_404(Release, pk=pk)
    try:
        actions.undo(request.user.email, release)
        messages.success(request, f"Undid the {release}. The gateway follows within a second.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return back(request)


def back(request: Visit) -> HttpResponse:
    path = request.POST.get("next", "")
    return redirect(
        path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else "agents"
    )
