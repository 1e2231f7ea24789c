"""The two routes that a gateway's token opens."""

from collections.abc import Callable
from functools import wraps

import msgspec
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from console.detached.messages import CHECK_IN_PATH, FILE_PATTERN, RECORDS_PATH, CheckIn
from console.fleet import COUNT_SPEND, briefing, intake
from console.fleet.intake import Unacceptable
from console.fleet.models import DetachedGateway
from console.gateway.controls import key_digest
from routing.execution.meter import spend_of

MOST_BYTES = 4 * 2**20


def for_gateways(view: Callable[..., object]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    @require_POST
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            answer = view(request, sender(request), **arguments)
        except Unacceptable as error:
            return JsonResponse({"error": str(error)}, status=error.status)
        return HttpResponse(msgspec.json.encode(answer), content_type="application/json")

    return guarded


def sender(request: HttpRequest) -> DetachedGateway:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if gateway := DetachedGateway.objects.filter(digest=key_digest(token.encode())).first():
        return gateway
    raise Unacceptable(401, "No gateway has this token. Check POINTSMAN_GATEWAY_TOKEN.")


def body_of(request: HttpRequest) -> bytes:
    if len(body := request.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise Unacceptable(413, f"Send no more than {MOST_BYTES >> 20} MiB at once.")
    return body


@for_gateways
def check_in(request: HttpRequest, gateway: DetachedGateway) -> object:
    try:
        asking = msgspec.json.decode(body_of(request), type=CheckIn)
    except (ValueError, RecursionError) as error:
        raise Unacceptable(400, f"This is not a check-in: {error}.") from None
    return briefing.answer(gateway, asking)


@for_gateways
def records(request: HttpRequest, gateway: DetachedGateway, file: str, first: str) -> object:
    if gateway.revoked_at:
        raise Unacceptable(403, "This gateway is revoked. Start it with a new token to deliver its records.")
    fresh = intake.store(gateway, file, int(first), body_of(request))
    if count := request.META.get("asgi.scope", {}).get(COUNT_SPEND):
        count(spend_of(fresh))
    return {"new": len(fresh)}


urlpatterns = [
    path(CHECK_IN_PATH, check_in),
    re_path(f"^{RECORDS_PATH}/(?P<file>{FILE_PATTERN})/(?P<first>[0-9]{{1,12}})$", records),
]
