from django.contrib.auth.tokens import default_token_generator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from console.accounts import changes
from console.accounts.models import User
from console.accounts.roles import ADMINS, OPERATORS
from console.actions import accounts
from console.pages.access import Visit, allow
from console.pages.flow import confirm, done, errors_on, form_page, posted, public_url
from console.pages.forms.accounts import UserForm


@allow(OPERATORS)
def index(request: Visit) -> HttpResponse:
    return render(request, "accounts/users.html", {"users": User.objects.all()})


@allow(ADMINS)
def add(request: Visit) -> HttpResponse:
    form = UserForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            accounts.add_user(request.user.email, form.instance, password=None)
            return show_link(request, form.instance)
    lede = "You get a link to pass on, with which they choose their own password."
    return form_page(request, form=form, title="Add a user", lede=lede, button="Add user", back="users")


@allow(ADMINS)
def edit(request: Visit, pk: int) -> HttpResponse:
    form = UserForm(posted(request), instance=get_object_or_404(User, pk=pk))
    if form.is_valid():
        with errors_on(form):
            accounts.change_user(request.user.email, form.instance, form.version)
            return done(request, f"Saved {form.instance}.", "users")
    return form_page(request, form=form, title="Edit user", back="users")


@allow(ADMINS)
@require_POST
def password_link(request: Visit, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    changes.record(
        request.user.email, "made a password link for", changes.subject(user), {}, {"link": "(made)"}
    )
    return show_link(request, user)


def show_link(request: Visit, user: User) -> HttpResponse:
    path = reverse("choose-password", args=[user.pk, default_token_generator.make_token(user)])
    return form_page(
        request,
        "accounts/shown_once.html",
        title=f"A link for {user}",
        lede="With it they choose a password. It works once, within three days.",
        secret=public_url(request) + path,
        back="users",
    )


@allow(ADMINS)
def remove(request: Visit, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    return confirm(
        request,
        f"Remove {user}?",
        "They are signed out at once. What they changed stays in the change log.",
        "Remove",
        lambda: accounts.remove_user(request.user.email, user),
        f"Removed {user}.",
        "users",
    )
