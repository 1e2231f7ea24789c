import json
from typing import get_args

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from benchmark.models import Task, TaskSet
from benchmark.tasks import files, store
from console.accounts.roles import OPERATORS
from console.actions import tasks as actions
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.tasks import ImportForm, TaskForm
from console.pages.prompts import shown

PAGE_SIZE = 50
MOST_SEARCHED = 500
MEDIA_TYPES = {"json": "application/json", "jsonl": "application/jsonl", "csv": "text/csv"}
REMOVAL = "The answers that models gave go too, and scores that rest on them become stale."


def task_set_in(request: Visit) -> str:
    return TaskSet.STANDARD if request.GET.get("set") == TaskSet.STANDARD else TaskSet.OWN


def filtered(request: Visit) -> QuerySet[Task]:
    tasks = store.listed(task_set_in(request), request.GET.get("class"))
    if text := request.GET.get("q", "").strip()[:MOST_SEARCHED]:
        as_stored = json.dumps(text, ensure_ascii=False)[1:-1]
        return tasks.filter(document__icontains=as_stored)
    return tasks


@allow(OPERATORS)
def index(request: Visit) -> HttpResponse:
    task_set, task_class = task_set_in(request), request.GET.get("class", "")
    every = store.listed(task_set)
    classes = dict(every.order_by("task_class").values_list("task_class").annotate(Count("pk")))
    context = {
        "own": task_set == TaskSet.OWN,
        "classes": list(classes.items()),
        "page": Paginator(filtered(request).defer("document"), PAGE_SIZE).get_page(request.GET.get("page")),
    }
    if task_class in classes and task_set == TaskSet.OWN:
        distinct = every.filter(task_class=task_class).order_by().values("fingerprint").distinct().count()
        context |= {"task_class": task_class, "sufficiency": actions.sufficiency(task_class, distinct)}
    return render(request, "benchmark/tasks.html", context)


@allow(OPERATORS)
def detail(request: Visit, pk: int) -> HttpResponse:
    row = get_object_or_404(Task, pk=pk)
    attempts = row.attempts.defer("answer_json").order_by("-pk")[:PAGE_SIZE]
    return render(request, "benchmark/task.html", {"row": row, "task": shown(row), "attempts": attempts})


@allow(OPERATORS, write=OPERATORS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    old = None if pk is None else get_object_or_404(Task, pk=pk, task_set=TaskSet.OWN)
    form = TaskForm(posted(request), old, request.GET.get("class", ""))
    if form.is_valid():
        with errors_on(form):
            saved = actions.save_task(request.user.email, form.spec, old)
            messages.success(request, f"Saved {saved}.")
            return redirect("task", saved.pk)
    lede = "Scores that rest on it become stale, until a run has measured it again." if old else ""
    title = f"Edit {old}" if old else "Add a task"
    return form_page(request, "benchmark/task_form.html", form=form, title=title, lede=lede, back="tasks")


@allow(OPERATORS, write=OPERATORS)
def remove(request: Visit, pk: int | None = None, task_class: str = "") -> HttpResponse:
    task = None if pk is None else get_object_or_404(Task.of(TaskSet.OWN), pk=pk)
    what = task or f"every task in {task_class}"

    def act() -> None:
        actions.remove_tasks(request.user.email, *((task.task_class, task.name) if task else (task_class,)))

    return confirm(request, f"Remove {what}?", REMOVAL, "Remove", act, f"Removed {what}.", "tasks")


@allow(OPERATORS, write=OPERATORS)
def import_file(request: Visit) -> HttpResponse:
    form, preview = ImportForm(posted(request), request.FILES or None), None
    if form.is_valid():
        given = form.cleaned_data
        preview = actions.preview(
            given["file"].read(files.MAX_BYTES + 1), given["task_class"], given["agent"]
        )
        if "import" in request.POST and not preview.reading.problems:
            with errors_on(form):
                actions.import_tasks(request.user.email, preview)
                for name, sufficiency in list(preview.classes.items())[:3]:
                    messages.info(request, f"{name}: {sufficiency}")
                return done(request, f"Imported {preview.summary}.", "tasks")
    part = "#preview" if request.htmx else ""
    return render(request, f"benchmark/import.html{part}", {"form": form, "preview": preview})


@allow(OPERATORS)
def export(request: Visit) -> HttpResponseBase:
    kind = request.GET.get("format", "json")
    format = next((each for each in get_args(files.Format) if each == kind), None)
    if format is None:
        raise Http404
    documents = store.documents_of(filtered(request))
    return StreamingHttpResponse(
        ("".join(pieces) for pieces in store.batches(files.write(documents, format))),
        content_type=f"{MEDIA_TYPES[format]}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"tasks.{format}")},
    )
