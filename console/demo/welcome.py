"""The newcomer's way in."""

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import constant_time_compare, salted_hmac

from console.accounts.models import ApiKey, User
from console.actions import accounts
from console.demo.workspace import ACTOR, ADMIN, USUAL_MODEL
from console.pages import snippets
from console.pages.signin import BACKEND, spent_link


def secret() -> str:
    return salted_hmac("demo", "", algorithm="sha256").hexdigest()[:32]


def sign_in(request: HttpRequest, token: str) -> HttpResponse:
    admin = User.objects.filter(email=ADMIN, is_active=True).first()
    if not (admin and constant_time_compare(token, secret())):
        return spent_link(request)
    login(request, admin, BACKEND)
    return redirect("home")


def message(url: str) -> str:
    key = accounts.create_key(ACTOR, ApiKey(name="try-it"))
    body = {
        "model": USUAL_MODEL,
        "messages": [{"role": "user", "content": "Which invoice is in: Re: INV-2041, overdue?"}],
        "routing": {"task_class": "extraction"},
    }
    return f"""
The demo is ready. Its providers, models, prices and traffic are simulated.

Sign in with this link: {url}/demo/{secret()}/

Your API key is {key}. This call names the dearest model; see which one answers:

{snippets.curl(url, body, key)}

Ctrl-C ends the demo and deletes its data."""
