"""Sends flags to the webhook, signed."""

import asyncio
import hmac
import json
import time
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

import aiohttp
from django.conf import settings
from django.utils import timezone

from benchmark.trends.models import Delivery, Webhook
from models_registry.proxies import proxy_for

SECONDS = 10
WAITS = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360, 720)]


def deliver_due() -> None:
    """A try is counted, and the next one set, before it is made. So only one scheduler makes it."""
    for delivery in (
        Delivery.objects.filter(due_at__lte=timezone.now()).select_related("flag").order_by("due_at")
    ):
        row, tries = Delivery.objects.filter(pk=delivery.pk), delivery.tries
        again = timezone.now() + WAITS[tries] if tries < len(WAITS) else None
        claim = row.filter(tries=tries, due_at__isnull=False)
        if (webhook := Webhook.objects.first()) and claim.update(tries=tries + 1, due_at=again):
            if error := post(webhook, event_of(delivery)):
                row.update(error=error)
            else:
                row.update(error="", due_at=None, delivered_at=timezone.now())


def event_of(delivery: Delivery) -> dict[str, Any]:
    flag = delivery.flag
    page = f"{settings.PUBLIC_URL}/trends/?{urlencode({'class': flag.task_class, 'model': flag.family})}"
    head = {"id": str(delivery.id), "event": f"model.{flag.kind}"}
    return head | flag.facts() | {"url": page if settings.PUBLIC_URL else None}


def post(webhook: Webhook, event: dict[str, Any]) -> str:
    """What went wrong, if anything. The receiver's own words are never kept."""
    if not (secret := webhook.secret):
        return "It has no secret that can be read here. Enter one."
    body, now = json.dumps(event).encode(), int(time.time())
    signature = hmac.new(secret.encode(), b"%d.%b" % (now, body), "sha256").hexdigest()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "pointsman",
        "X-Pointsman-Signature": f"t={now},v1={signature}",
    }
    try:
        status = asyncio.run(status_of(webhook.url, headers, body))
    except TimeoutError:
        return f"It did not answer within {SECONDS} seconds."
    except aiohttp.ClientError, ValueError:
        return "It could not be reached."
    if status < 300:
        return ""
    return f"It answered HTTP {status}{', and redirects are not followed' if status < 400 else ''}."


async def status_of(url: str, headers: dict[str, str], body: bytes) -> int:
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=SECONDS)) as session,
        session.post(
            url, data=body, headers=headers, proxy=proxy_for(url), allow_redirects=False
        ) as response,
    ):
        return response.status
