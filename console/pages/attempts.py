import msgspec
from django.core.paginator import Paginator
from django.db.models import Q
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from benchmark.models import Attempt, Run
from benchmark.results import review
from console.accounts.roles import OPERATORS
from console.actions import runs as actions
from console.pages.access import Visit, allow
from console.pages.flow import errors_on, posted
from console.pages.prompts import shown
from routing.ledger import record

PAGE_SIZE = 50
RESULTS = {"passed": Q(passed=True), "failed": Q(passed=False), "uncounted": Q(passed=None)}


@allow(OPERATORS)
def index(request: Visit, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    wanted = {name: request.GET[name] for name in ("task_class", "model") if request.GET.get(name)}
    attempts = run.attempts.filter(RESULTS.get(request.GET.get("result", ""), Q()), **wanted)
    attempts = attempts.select_related("task").defer("answer_json", "task__document").order_by("pk")
    page = Paginator(attempts, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "benchmark/attempts.html", {"run": run, "page": page, "wanted": wanted})


@allow(OPERATORS, write=OPERATORS)
def detail(request: Visit, pk: int) -> HttpResponse:
    attempt, form = get_object_or_404(Attempt, pk=pk), Form(posted(request))
    reviewing = "reviewing" in request.GET
    if form.is_valid() and request.POST.get("grade") in ("pass", "fail"):
        with errors_on(form):
            actions.review(request.user.email, attempt, request.POST["grade"] == "pass")
            onwards = reverse("run-review", args=[attempt.run_id], query={"class": attempt.task_class})
            return redirect(onwards if reviewing else request.path)
    context = {
        "attempt": attempt,
        "form": form,
        "task": attempt.task and shown(attempt.task),
        "charges": [(each, msgspec.convert(each.call, record.Attempt)) for each in attempt.charges],
        "review": reviewing and review.review_of(attempt.run_id, attempt.task_set, attempt.task_class),
    }
    return render(request, "benchmark/attempt.html", context)
