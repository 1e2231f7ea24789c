"""Prometheus metrics, read from the database: every process gives the same, even after a restart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, get_args

from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from prometheus_client import CollectorRegistry, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from console.actions import budgets
from models_registry import health
from models_registry.models import Provider
from routing.ledger import queries
from routing.ledger.models import DAY, Total
from routing.ledger.queries import Period, Sums
from routing.models import RoutingSettings
from routing.scoring.snapshot import Mode

Series = Mapping[Any, float]  # by the labels' values

ALL_TIME = Period(date(1970, 1, 1), date(9999, 1, 1))
PICO_PER_USD = 10**12
WORK = ("task_class", "provider", "model")
MOST_CLASSES = 100
OTHER_CLASSES = "(other)"
COUNTS = {
    "routed": "Calls whose model the router chose.",
    "changed": "Calls served by another model than the named one.",
    "escalated": "Calls that a bad answer sent to a stronger model.",
    "cached": "Calls answered from the cache.",
}
MEASURES = (*COUNTS, "decisions", "failed", "refused", "cost", "reference_cost", "saving", "shadow_saving")


class Workspace(Collector):
    def collect(self) -> Iterator[Metric]:
        options = RoutingSettings.load().options
        modes = {(mode,): mode == options.mode for mode in get_args(Mode)}
        yield gauge("router_mode", "1 for the workspace's mode.", ("mode",), modes)
        yield from traffic()
        yield from keys()
        yield from limits()
        yield from providers(options.health_check_seconds)


def scrape(request: HttpRequest) -> HttpResponse:
    registry = CollectorRegistry()
    registry.register(Workspace())
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(registry), content_type)


def traffic() -> Iterator[Metric]:
    work = by_work()
    ends = {
        (*labels, status): calls
        for labels, sums in work.items()
        for status, calls in (
            ("ok", sums["decisions"] - sums["failed"] - sums["refused"]),
            ("failed", sums["failed"]),
            ("refused", sums["refused"]),
        )
    }
    yield counter("calls", "Calls, by how they ended.", (*WORK, "status"), ends)
    for name, meaning in COUNTS.items():
        yield counter(f"{name}_calls", meaning, WORK, {labels: sums[name] for labels, sums in work.items()})
    yield counter("spend_usd", "All that calls cost.", WORK, dollars(work, "cost"))
    yield counter(
        "reference_cost_usd", "Their cost on their reference models.", WORK, dollars(work, "reference_cost")
    )
    # A loss lowers a saving, which a counter must never show.
    yield gauge("saving_usd", "The estimated net saving so far.", WORK, dollars(work, "saving"))
    yield gauge(
        "shadow_saving_usd", "What shadow mode would have saved.", WORK, dollars(work, "shadow_saving")
    )


def by_work() -> dict[tuple[str, ...], Sums]:
    """Callers make up task classes at will. The first ones seen keep their names, so no series shrinks."""
    groups = queries.grouped(ALL_TIME, *WORK, measures=MEASURES)
    classes = Total.objects.filter(cut="work", span=DAY).exclude(task_class="").values("task_class")
    first = classes.annotate(first=Min("pk")).order_by("first")[:MOST_CLASSES]
    named = {"", *(row["task_class"] for row in first)}
    work: dict[tuple[str, ...], Sums] = defaultdict(Counter)
    for (task_class, *rest), sums in groups.items():
        work[task_class if task_class in named else OTHER_CLASSES, *rest].update(sums)
    return work


def keys() -> Iterator[Metric]:
    groups = queries.grouped(ALL_TIME, "key", measures=("decisions", "cost"))
    calls = {labels: sums["decisions"] for labels, sums in groups.items()}
    yield counter("key_calls", "Calls, by the API key's name.", ("key",), calls)
    yield counter("key_spend_usd", "What they cost.", ("key",), dollars(groups, "cost"))


def limits() -> Iterator[Metric]:
    labels = ("scope", "key", "window")
    gauges = {
        ("key" if standing.key else "workspace", standing.key, each.window): each
        for standing in budgets.standings()
        for each in standing.gauges
    }
    spent = {values: each.spent / PICO_PER_USD for values, each in gauges.items()}
    most = {values: each.most / PICO_PER_USD for values, each in gauges.items() if each.most is not None}
    yield gauge("budget_spent_usd", "Spend in this day or month, in UTC.", labels, spent)
    yield gauge("budget_limit_usd", "The limit on it, where there is one.", labels, most)


def providers(interval_seconds: int) -> Iterator[Metric]:
    checks = health.windows()
    names = Provider.objects.values_list("name", flat=True)
    now = {name: health.state(checks.get(name, []), interval_seconds) for name in names}
    states = {(name, state): state == now[name] for name in now for state in get_args(health.State)}
    latencies = {(name,): window[-1].latency_ms / 1000 for name, window in checks.items()}
    yield gauge("provider_health", "1 for the provider's state.", ("provider", "state"), states)
    yield gauge("provider_check_seconds", "How long its last health check took.", ("provider",), latencies)


def dollars(groups: Mapping[tuple[str, ...], Sums], measure: str) -> Series:
    return {labels: sums[measure] / PICO_PER_USD for labels, sums in groups.items()}


def counter(name: str, meaning: str, labels: tuple[str, ...], series: Series) -> Metric:
    return filled(CounterMetricFamily(f"pointsman_{name}", meaning, labels=labels), series)


def gauge(name: str, meaning: str, labels: tuple[str, ...], series: Series) -> Metric:
    return filled(GaugeMetricFamily(f"pointsman_{name}", meaning, labels=labels), series)


def filled(family: CounterMetricFamily | GaugeMetricFamily, series: Series) -> Metric:
    for labels, value in sorted(series.items()):
        family.add_metric(labels, float(value))
    return family
