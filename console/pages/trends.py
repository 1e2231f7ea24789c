import json
from itertools import groupby
from urllib.parse import urlsplit

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmark.models import Run
from benchmark.trends import history
from benchmark.trends.allowance import Allowance
from benchmark.trends.flags import open_flags
from benchmark.trends.models import Delivery, Flag, Trigger, Webhook
from console.accounts.roles import ADMINS, OPERATORS, READERS
from console.actions import prospects, routing
from console.actions import trends as actions
from console.pages.access import Visit, allow
from console.pages.charts import with_plotly
from console.pages.flow import confirm, done, errors_on, form_page, posted
from console.pages.forms.trends import RemeasureForm, WebhookForm
from console.pages.trend_charts import COST, LATENCY, QUALITY, over_time
from models_registry.models import Version
from routing.models import RoutingSettings

PAGE_SIZE = 30
LATEST = 10


@allow(READERS)
@with_plotly
def index(request: HttpRequest) -> HttpResponse:
    if not (classes := history.classes()):
        return render(request, "trends/index.html")
    flags = list(open_flags())
    task_class = first_among(classes, request.GET.get("class"), *(flag.task_class for flag in flags))
    here = [flag for flag in flags if flag.task_class == task_class]
    by_family = groupby(history.points(task_class=task_class), lambda point: point.score.family)
    families = {family: list(points) for family, points in by_family}
    longest = max(families, key=lambda family: len(families[family]))
    family = first_among([*families], request.GET.get("model"), *(flag.family for flag in here), longest)
    known, points = routing.current_snapshot(), families[family]
    members = [model.id for model in known.models.values() if model.family == family]
    versions = list(Version.changes().filter(model__in=members))
    figures = {
        "quality": over_time(QUALITY, points, versions, prospects.set_bar(known, task_class)),
        "latency": over_time(LATENCY, points, versions),
        "cost": over_time(COST, points, versions),
    }
    context = {
        "classes": classes,
        "task_class": task_class,
        "flagged_classes": {flag.task_class for flag in flags},
        "families": [*families],
        "family": family,
        "flags": here,
        "versions": versions[-LATEST:],
        "figures": {name: figure and json.dumps(figure) for name, figure in figures.items()},
        "page": Paginator(points[::-1], PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "trends/index.html", context)


def first_among(names: list[str], *wanted: str | None) -> str:
    return next((name for name in wanted if name and name in names), names[0])


@allow(OPERATORS, write=OPERATORS)
def dismiss(request: Visit, pk: int) -> HttpResponse:
    flag = get_object_or_404(Flag, pk=pk)
    return confirm(
        request,
        f"Dismiss {flag}?",
        "It leaves the Overview and stays in the history. Routing does not change.",
        "Dismiss",
        lambda: actions.dismiss(request.user.email, flag),
        f"Dismissed {flag}.",
        "trends",
    )


@allow(READERS)
def remeasurement(request: Visit) -> HttpResponse:
    webhook = Webhook.objects.first()
    context = {
        "options": RoutingSettings.load().options.remeasure,
        "allowance": Allowance.now(),
        "waiting": Trigger.objects.filter(waiting=True),
        "unneeded": Trigger.objects.filter(waiting=False, renewal=None).reverse()[:LATEST],
        "runs": Run.objects.filter(renewal__isnull=False).prefetch_related("renewal__triggers")[:LATEST],
        # Some receivers keep a token in the path.
        "address": webhook
        and (webhook.url if request.user.reads_everything else urlsplit(webhook.url).netloc),
        "deliveries": Delivery.objects.select_related("flag").order_by("-flag_id")[:LATEST],
    }
    return render(request, "trends/remeasurement.html", context)


@allow(ADMINS)
def settings(request: Visit) -> HttpResponse:
    form = RemeasureForm(posted(request), RoutingSettings.load())
    if form.is_valid():
        with errors_on(form, under="remeasure"):
            routing.change_settings(request.user.email, form.patch(), form.version)
            return done(request, "Saved the settings for re-measurement.", "remeasurement")
    lede = "Your tasks go to every enabled model that the fences allow, with nobody asked first."
    return form_page(
        request, "trends/settings.html", form=form, title="Re-measurement", lede=lede, back="remeasurement"
    )


@allow(ADMINS)
def edit_webhook(request: Visit) -> HttpResponse:
    form = WebhookForm(posted(request), Webhook.objects.first())
    if form.is_valid():
        with errors_on(form):
            actions.save_webhook(request.user.email, form.cleaned_data["url"], form.cleaned_data["secret"])
            return done(request, "Saved the webhook.", "remeasurement")
    return form_page(request, form=form, title="Webhook", back="remeasurement")


@allow(ADMINS)
@require_POST
def try_webhook(request: Visit) -> HttpResponse:
    try:
        actions.send_test()
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        messages.success(request, "The webhook took the test.")
    return redirect("remeasurement")


@allow(ADMINS)
def remove_webhook(request: Visit) -> HttpResponse:
    return confirm(
        request,
        "Remove the webhook?",
        "Flags that have not reached it yet are not sent.",
        "Remove",
        lambda: actions.remove_webhook(request.user.email),
        "Removed the webhook.",
        "remeasurement",
    )
