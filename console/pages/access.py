"""Every page says who may read it and who may post to it."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from console.accounts.models import User
from console.accounts.roles import ADMINS
from routing.models import RoutingSettings


class Visit(HttpRequest):
    """A request from someone who is signed in."""

    user: User
    htmx: HtmxDetails


View = Callable[..., HttpResponseBase]


def allow(read: Collection[str], write: Collection[str] = ADMINS) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Visit, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return to_sign_in(request)
            if request.user.role not in (read if request.method in ("GET", "HEAD") else write):
                raise PermissionDenied
            with timezone.override(RoutingSettings.load().options.zone):
                response = view(request, **arguments)
            patch_vary_headers(response, ["HX-Request"])
            add_never_cache_headers(response)
            return response

        return guarded

    return decorate


def to_sign_in(request: Visit) -> HttpResponse:
    """The whole page goes there, and not just the fragment that HTMX asked for."""
    here = (request.htmx.current_url_abs_path if request.htmx else request.get_full_path()) or "/"
    url = reverse("sign-in", query={"next": here})
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
