import time
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from console.accounts.models import PLAYGROUND, User
from console.accounts.roles import OPERATORS
from console.gateway.controls import Key
from console.gateway.inside import News
from console.handover import HANDOVER, LINES, Handover, line
from console.pages.access import Visit, allow
from console.pages.explain import explained
from console.pages.flow import posted
from console.pages.forms.calls import PromptForm
from routing.ledger import queries

TEMPLATE = "build/playground.html"
PATIENCE_SECONDS = 2
LOOK_SECONDS = 0.05


@allow(OPERATORS, write=OPERATORS)
def index(request: Visit) -> HttpResponse:
    scope = request.META.get("asgi.scope", {})
    if answered := scope.get(HANDOVER):
        context = {"form": PromptForm(answered.posted), "reply": answered.reply}
        return render(request, TEMPLATE, context | outcome(answered.reply.decision))
    if request.htmx and "decision" in request.GET:
        return render(request, f"{TEMPLATE}#outcome", outcome(request.GET["decision"]))

    form, live = PromptForm(posted(request), initial=request.GET.dict()), bool(request.htmx)
    if form.is_valid():
        scope[HANDOVER] = Handover(key_of(request.user), form.body(may_stream=live), live, request.POST)
        return HttpResponse(status=202)
    if live and form.errors:
        said = [f"{field.label}: {' '.join(map(str, field.errors))}" for field in form if field.errors]
        return HttpResponse(line(News(error=" ".join(said))), content_type=LINES)
    return render(request, TEMPLATE, {"form": form})


def key_of(user: User) -> Key:
    """One name, for policies and budgets to go by. The cache goes by the digest, so nobody shares replies."""
    return Key(PLAYGROUND, may_call=True, digest=f"user {user.pk}")


def outcome(decision_id: str) -> dict[str, Any]:
    """The ledger has a call a moment after its end."""
    if not decision_id:
        return {}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (record := queries.find(decision_id)):
        if time.monotonic() > deadline:
            return {"awaited": decision_id}
        time.sleep(LOOK_SECONDS)
    return explained(record)
