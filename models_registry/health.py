"""Checks of providers that cost no tokens, and the state that they add up to."""

import asyncio
import time
from collections import defaultdict
from datetime import timedelta
from functools import partial
from math import ceil
from statistics import median
from typing import Literal, NamedTuple

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from models_registry.adapters.base import Endpoint, ProviderError
from models_registry.adapters.upstream import Upstream
from models_registry.models import Check, Provider

State = Literal["up", "degraded", "down", "unknown"]

WINDOW = 60  # checks
STALE_INTERVALS = 3
SLOW_TIMES_MEDIAN = 3
NOISE_MS = 50  # quicker checks all count as this, or jitter on a fast link would look like trouble
SILENT = ("unreachable", "timeout", "cut_off")
# A wrong address or key fails a call just as it fails the listing.
BROKEN = (*SILENT, "denied", "not_found", "no_credit", "bad_reply")
MEANINGS: dict[State, str] = {
    "up": "The last check passed. No penalty.",
    "degraded": "The last check failed, or their p95 is over three times their median. Half the penalty.",
    "down": "The last two checks failed. The full penalty, until one passes.",
    "unknown": "It has not been checked lately. No penalty.",
}


class Result(NamedTuple):
    check: Check
    models: int | None = None  # how many it lists


async def examine(upstream: Upstream, endpoint: Endpoint, doubt_key: bool) -> Result:
    """Some servers list their models for any key, and some keys may call models but not list them."""
    began = time.perf_counter()
    try:
        models, fault = len(await upstream.list_models(endpoint)), None
    except ProviderError as error:
        models, fault = None, error
    latency_ms = round((time.perf_counter() - began) * 1000)
    if fault is None:
        refusal = await upstream.probe(endpoint) if doubt_key else None
        fault = refusal if refusal and refusal.status == 401 else None
    elif fault.failure == "rate_limited":
        fault = None
    elif fault.failure not in SILENT and (fault.failure != "server_error" or fault.status == 501):
        refusal = await upstream.probe(endpoint)
        fault = refusal if refusal and refusal.failure in BROKEN else None
    if fault is None:
        return Result(Check(latency_ms=latency_ms), models)
    return Result(
        Check(latency_ms=latency_ms, error=f"The provider {fault}.", answered=fault.failure not in SILENT)
    )


def run(providers: list[Provider], doubt_keys: list[bool]) -> list[Result]:
    endpoints = [provider.endpoint() for provider in providers]

    async def all_at_once() -> list[Result]:
        async with Upstream() as upstream:
            return await asyncio.gather(*map(partial(examine, upstream), endpoints, doubt_keys, strict=True))

    return asyncio.run(all_at_once())


def keep(provider: Provider, check: Check) -> None:
    """Unless the provider was removed, or pointed elsewhere, while it was being checked."""
    with transaction.atomic():
        same = {name: getattr(provider, name) for name in ("pk", "base_url", "api_key_set_at")}
        if Provider.objects.filter(**same).exists():
            check.provider = provider
            check.save()
            provider.checks.exclude(pk__in=provider.checks.reverse()[:WINDOW]).delete()


def check_due(interval_seconds: int) -> None:
    """Several schedulers may ask at once, so each provider is claimed first."""
    now = timezone.now()
    due = Provider.objects.filter(
        Q(check_begun_at=None) | Q(check_begun_at__lte=now - timedelta(seconds=interval_seconds))
    )
    if claimed := [provider for provider in due if due.filter(pk=provider.pk).update(check_begun_at=now)]:
        failing = [bool((last := provider.checks.last()) and last.error) for provider in claimed]
        for provider, result in zip(claimed, run(claimed, failing), strict=True):
            keep(provider, result.check)


def windows() -> dict[str, list[Check]]:
    """Each provider's checks, the oldest first."""
    checks: dict[str, list[Check]] = defaultdict(list)
    for check in Check.objects.annotate(name=F("provider__name")):
        checks[check.name].append(check)
    return checks


def state(checks: list[Check], interval_seconds: int) -> State:
    if not checks or (timezone.now() - checks[-1].at).total_seconds() > STALE_INTERVALS * interval_seconds:
        return "unknown"
    if checks[-1].error:
        return "down" if len(checks) > 1 and checks[-2].error else "degraded"
    latencies = sorted(max(check.latency_ms, NOISE_MS) for check in checks if not check.error)
    p95 = latencies[ceil(0.95 * len(latencies)) - 1]
    return "degraded" if p95 > SLOW_TIMES_MEDIAN * median(latencies) else "up"
