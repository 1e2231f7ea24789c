"""The steps that every form takes, whether it is a page of its own or a dialog."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from console.actions import problems
from console.pages.access import Visit


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def public_url(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")


@contextmanager
def errors_on(form: BaseForm, under: str = "") -> Iterator[None]:
    """Shows an action's objection beside the field that it is about."""
    try:
        yield
    except ValidationError as error:
        for whole_place, said in problems.by_place(error).items():
            place = whole_place.removeprefix(under).removeprefix(".") or NON_FIELD_ERRORS
            field = place.replace(".", "_")
            if field in form.fields:
                form.add_error(field, " ".join(said))
            else:
                form.add_error(None, " ".join(said if place == NON_FIELD_ERRORS else [f"{place}:", *said]))


def done(request: Visit, message: str, page: str) -> HttpResponse:
    """A dialog reloads the page under it, which keeps that page's filters."""
    messages.success(request, message)
    return HttpResponseClientRefresh() if request.htmx else redirect(page)


def form_page(request: Visit, template: str = "components/form_page.html", **context: Any) -> HttpResponse:
    return render(request, template, context)


def confirm(
    request: Visit,
    question: str,
    consequence: str,
    button: str,
    act: Callable[[], None],
    result: str,
    page: str,
) -> HttpResponse:
    form = Form(posted(request))
    if form.is_valid():
        with errors_on(form):
            act()
            return done(request, result, page)
    return form_page(
        request, form=form, title=question, lede=consequence, button=button, danger=True, back=page
    )
