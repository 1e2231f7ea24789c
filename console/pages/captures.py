from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Sum
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmark.models import Task
from console.accounts.roles import ADMINS, OPERATORS
from console.actions import captures as actions
from console.pages.access import Visit, allow
from console.pages.backtests import go_to
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.captures import CaptureForm
from console.pages.forms.tasks import TaskForm
from console.pages.prompts import message_text, passages
from routing.capture import store
from routing.models import Capture, CapturedCall

PAGE_SIZE = 25
EXCERPT = 120
MOST_STEPS = 50
NOT_ERASED = "Tasks that were promoted from them stay. This cannot be undone."


@allow(OPERATORS)
def detail(request: Visit, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture, pk=pk)
    calls = store.calls_of(capture.agent)
    conversations = calls.values("conversation").annotate(
        calls=Count("pk"), first=Min("pk"), last=Max("at"), spent=Sum("cost")
    )
    page = Paginator(conversations.order_by("-last"), PAGE_SIZE).get_page(request.GET.get("page"))
    firsts = calls.in_bulk([each["first"] for each in page])
    context = {
        "capture": capture,
        "page": page,
        "rows": [(each, call, opening(call)) for each in page if (call := firsts.get(each["first"]))],
        "calls": calls.count(),
        "golden": Task.golden(capture.agent).count(),
    }
    return render(request, "agents/capture.html", context)


def opening(call: CapturedCall) -> str:
    said = call.content.request["messages"] if call.content else ()
    return next((message_text(each) for each in said if each["role"] == "user"), "")[:EXCERPT]


@allow(ADMINS)
def edit(request: Visit, pk: int | None = None) -> HttpResponse:
    capture = Capture(agent=request.GET.get("agent", "")) if pk is None else get_object_or_404(Capture, pk=pk)
    form = CaptureForm(posted(request), instance=capture)
    if form.is_valid():
        with errors_on(form):
            actions.save(request.user.email, capture, form.version)
            state = "on" if capture.enabled else "off"
            return done(request, f"Capture {capture} is {state}. It holds within a second.", "agents")
    title = f"Capture {capture}" if pk else "Capture an agent's calls"
    lede = "Prompts and answers are stored, encrypted. Admins and operators can read them."
    return form_page(
        request, form=form, title=title, lede=lede, button="Save" if pk else "Start capturing", back="agents"
    )


@allow(ADMINS)
def clear(request: Visit, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture, pk=pk)
    return confirm(
        request,
        f"Delete every captured call {capture}?",
        f"{'Capture stays on. ' if capture.enabled else ''}{NOT_ERASED}",
        "Delete all",
        lambda: actions.clear(request.user.email, capture),
        f"Deleted the captured calls {capture}.",
        "agents",
    )


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    capture = get_object_or_404(Capture, pk=pk)
    return confirm(
        request,
        f"Stop the capture {capture}, and delete its calls?",
        NOT_ERASED,
        "Stop and delete",
        lambda: actions.remove(request.user.email, capture),
        f"Stopped the capture {capture}, and deleted its calls.",
        "agents",
    )


def kept_call(pk: int) -> CapturedCall:
    call = get_object_or_404(CapturedCall.objects.select_related("capture"), pk=pk)
    if call.at < call.capture.oldest_kept():
        raise Http404
    return call


@allow(OPERATORS)
def call(request: Visit, pk: int) -> HttpResponse:
    call = kept_call(pk)
    agent, content = call.capture.agent, call.content
    steps = store.calls_of(agent).filter(conversation=call.conversation).defer("sealed")
    here = steps.filter(at__lt=call.at).count() // MOST_STEPS + 1
    context = {
        "call": call,
        "prompt": passages(content.request) if content else None,
        "answer": [("assistant", message_text(content.answer))] if content else None,
        "page": Paginator(steps, MOST_STEPS).get_page(request.GET.get("page", here)),
        "task": Task.golden(agent).filter(name=actions.task_name(call)).first(),
    }
    return render(request, "agents/call.html", context)


@allow(OPERATORS, write=OPERATORS)
def promote(request: Visit, pk: int) -> HttpResponse:
    call = kept_call(pk)
    if call.content is None:
        return redirect("captured", pk)
    form = TaskForm(posted(request), None)
    form.initial = actions.task_cells(call, call.content)
    form.fields["request"].help_text = "As it was captured."
    form.fields["agent"].help_text = "The task joins its golden set."
    if form.is_valid():
        with errors_on(form):
            saved = actions.promote(request.user.email, call, form.spec)
            messages.success(request, f"Saved {saved}.")
            return redirect("task", saved.pk)
    lede = (
        "The check is filled in from the recorded answer, so correct it where that was wrong. A task is a "
        "copy that is not encrypted and outlives the call: take out anything private."
    )
    return form_page(
        request, "agents/promote.html", form=form, title="Promote to a task", lede=lede, back="agents"
    )


@allow(ADMINS)
def erase(request: Visit, pk: int) -> HttpResponse:
    call = kept_call(pk)
    if request.method == "POST":
        actions.erase_conversation(request.user.email, call)
        messages.success(request, "Deleted the conversation.")
        return go_to(request, "capture", call.capture_id)
    title = "Delete this conversation?"
    lede = f"All its calls go, and its later ones are not captured. {NOT_ERASED}"
    return form_page(request, form="", title=title, lede=lede, button="Delete", danger=True, back="agents")
