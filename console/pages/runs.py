from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from benchmark.models import Run
from benchmark.results import review
from benchmark.runs import progress
from console.accounts.roles import OPERATORS, READERS
from console.actions import runs as actions
from console.pages.access import Visit, allow
from console.pages.flow import confirm, errors_on, posted
from console.pages.forms.replays import ReplayForm
from console.pages.forms.runs import RunForm

PAGE_SIZE = 30


@allow(READERS)
def index(request: Visit) -> HttpResponse:
    page = Paginator(Run.objects.prefetch_related("renewal__triggers"), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    context = {
        "page": page,
        "live": any(run.is_open for run in page),
        "to_review": {run.pk for run in page for each in review.reviews_of(run) if each.state == "pending"},
    }
    return render(request, "benchmark/runs.html", context)


@allow(OPERATORS, write=OPERATORS)
def new(request: Visit) -> HttpResponse:
    return estimate_or_start(request, RunForm(posted(request), request.GET), "benchmark/new_run.html", "run")


def estimate_or_start(request: Visit, form: RunForm | ReplayForm, template: str, page: str) -> HttpResponse:
    planned = None
    if form.is_valid():
        with errors_on(form):
            planned = form.estimate()
            if "start" in request.POST and not planned.refusal:
                return redirect(page, actions.start(request.user.email, planned).pk)
    part = "" if not request.htmx else "#estimate" if form.is_bound else "#form"
    return render(request, template + part, {"form": form, "estimate": planned})


@allow(READERS)
def detail(request: Visit, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    if run.is_replay:
        return redirect("replay", pk)
    lines, reviews = progress.lines(run), review.reviews_of(run)
    attempts = sum(line.graded + line.uncounted for line in lines)
    context = {
        "run": run,
        "order": run.order,
        "lines": lines,
        "attempts": attempts,
        "done": progress.share_done(run, attempts),
        "reviews": reviews,
        "pending": {each.task_class for each in reviews if each.state == "pending"},
        "doubted": {each.task_class for each in reviews if each.agreement not in (None, 1)},
        "least_agreement": review.LEAST_AGREEMENT,
    }
    return render(request, f"benchmark/run.html{'#live' if request.htmx else ''}", context)


@allow(OPERATORS, write=OPERATORS)
def cancel(request: Visit, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    return confirm(
        request,
        f"Stop {run}?",
        "Its verdicts will rest on the conversations that it has finished."
        if run.is_replay
        else "What it has measured is kept, and a later run can go on from there.",
        "Stop the run",
        lambda: actions.cancel(request.user.email, run),
        f"Cancelled {run}.",
        "runs",
    )


@allow(OPERATORS)
def next_to_review(request: Visit, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    reviews = sorted(review.reviews_of(run), key=lambda each: each.task_class != request.GET.get("class"))
    if waiting := next((one for each in reviews for one in each.sample if not one.reviewed_by), None):
        return redirect(reverse("attempt", args=[waiting.pk], query={"reviewing": 1}))
    messages.success(request, "No grade of this run is waiting for review.")
    return redirect("run", pk)
