from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from console.accounts import changes
from console.accounts.roles import ADMINS, READERS
from console.actions import budgets as actions
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.budgets import BudgetForm
from routing.models import Budget


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    return render(request, "routing/budgets.html", {"standings": actions.standings()})


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    budget = Budget(key=request.GET.get("key", "")) if pk is None else get_object_or_404(Budget, pk=pk)
    form = BudgetForm(posted(request), instance=budget)
    if form.is_valid():
        with errors_on(form):
            actions.save(request.user.email, budget, form.version)
            return done(request, f"Saved the budget {budget}. It holds within a second.", "budgets")
    lede = "A call is refused if its worst case does not fit. Leave a field blank for no limit."
    return form_page(request, form=form, title=f"The budget {budget}", lede=lede, back="budgets")


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    budget = get_object_or_404(Budget, pk=pk)
    return confirm(
        request,
        f"Remove the budget {budget}?",
        "Its limits are lifted within a second.",
        "Remove",
        lambda: changes.delete(request.user.email, budget),
        f"Removed the budget {budget}.",
        "budgets",
    )
