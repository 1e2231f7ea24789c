from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from console.accounts import changes
from console.accounts.roles import ADMINS, READERS
from console.actions import policies as actions
from console.actions.drafts import PolicyEdit, PolicySwitch
from console.pages import backtests
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page
from console.pages.forms.policies import PolicyForm
from routing.policies.models import Policy

STEPS = {"up": -1, "down": 1}


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    if request.method == "POST":
        for name, pk in request.POST.items():
            if name in ("up", "down", "enable", "disable") and str(pk).isdecimal():
                try:
                    act(request.user.email, name, get_object_or_404(Policy, pk=pk))
                except ValidationError as error:
                    return backtests.refused(request, error, "policies")
        if not request.htmx:
            return redirect("policies")
    policies = list(Policy.objects.all())
    warnings = actions.warnings(policies)
    rows = [(policy, policy.rule, warnings.get(policy.name)) for policy in policies]
    return render(request, f"policies/index.html{'#rules' if request.htmx else ''}", {"rows": rows})


def act(actor: str, button: str, policy: Policy) -> None:
    if button in STEPS:
        actions.move(actor, policy, STEPS[button])
    else:
        actions.switch(actor, policy, button == "enable")


@allow(READERS, write=READERS)
@require_POST
def backtest_switch(request: Visit, pk: int) -> HttpResponse:
    return backtests.of_switch(
        request, PolicySwitch(get_object_or_404(Policy, pk=pk).pk, "enable" in request.POST)
    )


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    return policy_form(request, pk)


@allow(READERS, write=READERS)
def draft(request: Visit, pk: int | None = None) -> HttpResponse:
    """The same form, for those who may only backtest it."""
    return policy_form(request, pk)


def policy_form(request: Visit, pk: int | None) -> HttpResponse:
    """A warning is shown first, and the same form is then saved as it is."""
    form = PolicyForm(
        backtests.form_data(request), get_object_or_404(Policy, pk=pk) if pk is not None else Policy()
    )
    warning = ""
    if request.method == "POST" and form.is_valid():
        with errors_on(form):
            policy = form.draft()
            if backtests.is_asked_for(request):
                return backtests.of_form(request, PolicyEdit(pk, policy.name, policy.document, form.version))
            policy.full_clean()
            warning = actions.warnings([policy]).get(policy.name, "")
            if warning in ("", request.POST.get("warned")):
                actions.save(request.user.email, policy, form.version)
                return done(request, f"Saved {policy}. The gateway follows within a second.", "policies")
    title, button = "Edit policy" if pk else "Add a policy", "Save anyway" if warning else "Save"
    if not request.user.is_admin:
        title = "Try a change to a policy" if pk else "Try a policy"
    return form_page(
        request, "policies/form.html", form=form, title=title, button=button, warning=warning, back="policies"
    )


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    policy = get_object_or_404(Policy, pk=pk)
    return confirm(
        request,
        f"Remove the policy {policy}?",
        "Whatever it fences or caps is open again within a second.",
        "Remove",
        lambda: changes.delete(request.user.email, policy),
        f"Removed {policy}.",
        "policies",
    )
