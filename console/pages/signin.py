"""Getting in: the first admin, signing in, and passwords."""

from typing import Any

from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from console.accounts import changes
from console.accounts.models import User
from console.accounts.roles import READERS, Role
from console.actions import accounts
from console.pages.access import Visit, allow
from console.pages.errors import problem
from console.pages.flow import done, errors_on, form_page, posted
from console.pages.forms.accounts import ChangePasswordForm, FirstAdminForm, PasswordForm, SignInForm

BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/entry.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lede = (
            ""
            if accounts.has_admin()
            else "There is no admin yet. Open the link that the server printed at its start."
        )
        return super().get_context_data(**kwargs) | {"title": "Sign in", "lede": lede, "button": "Sign in"}


def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    form = FirstAdminForm(posted(request))
    if not constant_time_compare(token, accounts.setup_token() or ""):
        return spent_link(request)
    if form.is_valid():
        with errors_on(form), changes.writing():
            if accounts.has_admin():  # someone else was quicker
                return spent_link(request)
            user = User(email=form.cleaned_data["email"], role=Role.ADMIN)
            accounts.add_user("the first-admin link", user, form.cleaned_data["password"])
            login(request, user, BACKEND)
            return redirect("home")
    context = {"title": "Create the first admin", "lede": "This link works once.", "button": "Create admin"}
    return render(request, "accounts/entry.html", context | {"form": form})


def choose_password(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=pk, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        return spent_link(request)
    form = PasswordForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            accounts.set_password(user.email, user, form.cleaned_data["password"])
            login(request, user, BACKEND)
            return redirect("home")
    context = {"title": "Choose a password", "lede": f"For {user.email}.", "button": "Save and sign in"}
    return render(request, "accounts/entry.html", context | {"form": form})


def spent_link(request: HttpRequest) -> HttpResponse:
    return problem(request, 404, "This link does not work", "It has been used, has expired or is mistyped.")


@allow(READERS, write=READERS)
def change_password(request: Visit) -> HttpResponse:
    form = ChangePasswordForm(posted(request))
    if form.is_valid() and not request.user.check_password(form.cleaned_data["current"]):
        form.add_error("current", "That is not your current password.")
    if form.is_valid():
        with errors_on(form):
            accounts.set_password(request.user.email, request.user, form.cleaned_data["password"])
            update_session_auth_hash(request, request.user)
            return done(request, "Your password is changed.", "home")
    return form_page(request, form=form, title="Change your password", back="home")
