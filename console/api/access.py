"""Who is asking: a key, or a person signed in to the console."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, HttpError
from ninja.security import HttpBearer, SessionAuth
from ninja.security.base import AuthBase

from console.accounts.models import ApiKey, User
from console.accounts.roles import READERS
from console.api import errors
from console.gateway.controls import Key, key_digest

View = Callable[[HttpRequest], HttpResponse]


@dataclass
class Asker:
    actor: str
    role: str
    key: Key


def admitted(asker: Asker, roles: Collection[str]) -> Asker:
    if asker.role not in roles:
        raise HttpError(403, f"This needs one of these roles: {', '.join(roles)}.")
    return asker


class KeyAuth(HttpBearer):
    def __init__(self, roles: Collection[str]) -> None:
        super().__init__()
        self.roles = roles

    def authenticate(self, request: HttpRequest, token: str) -> Asker | None:
        key = ApiKey.objects.filter(digest=key_digest(token.strip().encode()), revoked_at=None).first()
        if key is None:
            return None
        return admitted(Asker(f"{key.name} (key {key.prefix})", key.role, key.for_gateway()), self.roles)


class ConsoleAuth(SessionAuth):
    def __init__(self, roles: Collection[str]) -> None:
        super().__init__()
        self.roles = roles

    def __call__(self, request: HttpRequest) -> Asker | None:
        # Without a session there is no CSRF to check, and the answer should be 401.
        return super().__call__(request) if request.user.is_authenticated else None

    def authenticate(self, request: HttpRequest, key: str | None) -> Asker | None:
        user = request.user
        return (
            admitted(Asker(user.email, user.role, Key("", False)), self.roles)
            if isinstance(user, User)
            else None
        )


def allow(roles: Collection[str]) -> list[AuthBase]:
    return [KeyAuth(roles), ConsoleAuth(roles)]


def needs_a_readers_key(view: View) -> View:
    """For what programs read outside /api/v1. A session will not do, so there is no CSRF to check."""

    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        try:
            if KeyAuth(READERS)(request) is None:
                raise AuthenticationError
            return view(request)
        except errors.EXPECTED as error:
            return errors.respond(request, error)

    return guarded


def asker(request: HttpRequest) -> Asker:
    found: Asker = request.auth  # type: ignore[attr-defined]
    return found
