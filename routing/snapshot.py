"""Builds the scoring module's snapshot from the database."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from django.db.models import Q, QuerySet
from msgspec.structs import replace
from packaging.version import Version

from models_registry import models as registry
from models_registry import names, priors
from models_registry.adapters import KINDS, shortcomings
from models_registry.prices import Prices, Rate
from routing.models import Budget, RoutingSettings
from routing.models import Release as ReleaseRow
from routing.options import RoutingOptions, SemanticCacheOptions
from routing.policies.models import Policy
from routing.policies.rulebook import rulebook
from routing.refutation import with_refuted_held
from routing.scoring.bound import lower_bound
from routing.scoring.snapshot import (
    Cache,
    Classifier,
    Mechanism,
    Model,
    Release,
    Score,
    Settings,
    Snapshot,
    TaskClass,
    Weights,
)

Source, Hold = registry.Score.Source, registry.Score.Hold
PRECEDENCE = (Source.PUBLISHED, Source.STANDARD, Source.OWN)


def build() -> Snapshot:
    options = RoutingSettings.load().options
    rows = names.enabled_models()
    routable = names.routable(rows)
    models = {str(row): model_from(row) for row in sorted(rows, key=str)}
    settings, policies = settings_from(options, models, routable), rulebook(Policy.objects.all(), routable)
    budgets = {row.key: row.limits() for row in Budget.objects.all()}
    known = Snapshot(models, routable, settings, scores(options), policies, budgets)
    return replace(known, classifier=classifier(options, known))


def model_from(row: registry.Model) -> Model:
    traits = KINDS[row.provider.kind].traits.union(row.traits)
    lacks, doubts = shortcomings(row.provider.kind, traits, "vision" in row.capabilities)
    return Model(
        id=str(row),
        provider=row.provider.name,
        key=row.key,
        family=row.family,
        prices=row.prices(),
        capabilities=frozenset(row.capabilities),
        context=row.context,
        max_output=row.max_output,
        quality_tier=row.quality_tier,
        latency_tier=row.latency_tier,
        region=priors.region(row.key, row.provider.region),
        retires_at=midnight(row.retires_on) if row.retires_on else None,
        enabled_at=row.enabled_at.timestamp() if row.enabled_at else 0,
        traits=traits,
        lacks=lacks,
        doubts=doubts,
    )


def settings_from(options: RoutingOptions, models: dict[str, Model], routable: dict[str, str]) -> Settings:
    aliases = set(registry.Alias.objects.values_list("name", flat=True))

    def one(name: str | None) -> str | None:
        """A name whose model is disabled stays as it is, so that a decision can say so."""
        return name if name is None or (name in models and name not in aliases) else routable.get(name, name)

    def fence(listed: list[str], keys: set[str]) -> frozenset[str]:
        """A key covers that model at every provider. The names stay in, so a list is never emptied."""
        return frozenset(listed) | {model.id for model in models.values() if model.key in keys}

    # A reseller's key can look like another provider's ID. In doubt, allow less and exclude more.
    allowed_keys = {name for name in options.allow_models if "/" not in name or not names.by_id(name)}
    weights, cache = options.weights, options.cache
    adjustments, semantic = options.mechanisms.adjustments, options.mechanisms.semantic_cache
    total = weights.cost + weights.latency + weights.quality
    return Settings(
        mode=options.mode,
        default_bar=options.default_bar,
        confidence=options.confidence,
        classes={
            name: TaskClass(each.bar, one(each.pin), one(each.escalate_to), each.max_latency_ms)
            for name, each in options.classes.items()
        },
        allow_models=fence(options.allow_models, allowed_keys),
        exclude_models=fence(options.exclude_models, set(options.exclude_models)),
        residency=tuple(options.residency),
        reference_model=one(options.reference_model),
        weights=Weights(weights.cost / total, weights.latency / total, weights.quality / total),
        affinity_window_seconds=options.affinity_window_seconds,
        escalation=options.escalation,
        health_check_seconds=options.health_check_seconds,
        cooldown_seconds=options.cooldown_seconds,
        adjustments=Mechanism(adjustments.mode, adjustments.min_confidence),
        cache_markers=Mechanism(**options.mechanisms.cache_markers.model_dump()),
        semantic_cache=Mechanism(semantic.mode, semantic.min_confidence),
        cache=Cache(cache.enabled, cache.ttl_seconds, cache.max_mb * 2**20, embedder(semantic)),
        releases=releases(options, models),
    )


def releases(options: RoutingOptions, models: dict[str, Model]) -> dict[str, Release]:
    rows = list(ReleaseRow.current())
    best = counting(options) if rows else {}
    return {
        row.agent: Release(
            row.model,
            row.previous,
            frozenset(row.moves),
            row.replay,
            row.verdict == "safe",
            row.lapses_at(options).timestamp(),
            measured_since(row, models[row.model].family, best, options) if row.model in models else {},
        )
        for row in rows
    }


def measured_since(
    release: ReleaseRow, family: str, best: dict[tuple[str, str], registry.Score], options: RoutingOptions
) -> dict[str, float]:
    """By the score that counts. Where that is held as outdated, by the lowest of each source's newest."""
    # Runs take turns, so their numbers say which came later. An import has only its day.
    later = Q(run__gt=release.replay) | Q(run=0, measured_on__gte=release.measured_at.date())
    rows = sorted(admitted(options).filter(later, family=family), key=precedence)
    newest = {(row.task_class, row.source): row for row in rows}
    found: dict[str, float] = {}
    for row in rows:
        if (counts := best.get((row.task_class, family))) and not on_old_suite(row, options):
            outdates = counts.hold == Hold.OUTDATED and row == newest[row.task_class, row.source]
            if row == counts or outdates:
                found[row.task_class] = min(row.quality, found.get(row.task_class, 1))
    return found


def embedder(options: SemanticCacheOptions) -> Model | None:
    provider = options.mode != "off" and registry.Provider.objects.filter(name=options.provider).first()
    if not (provider and options.model):
        return None
    prices = Prices(
        Rate.per_million(Decimal(str(options.usd_per_mtok)), Decimal(0)).less(provider.discount_percent)
    )
    return Model(
        f"{provider}/{options.model}", provider.name, options.model, "", prices, region=provider.region
    )


def classifier(options: RoutingOptions, known: Snapshot) -> Classifier | None:
    """It chooses among the classes that a score, a setting or a policy would act on."""
    model = known.names.get(options.classifier.model or "")
    classes = known.scored_classes()
    classes |= {*options.classes, *filter(None, (policy.when.task_class for policy in known.policies))}
    if model not in known.models or not classes:
        return None
    described = {name: each.description or "" for name, each in options.classes.items()}
    timeout = options.classifier.timeout_ms / 1000
    return Classifier(model, timeout, {name: described.get(name, "") for name in sorted(classes)})


def scores(options: RoutingOptions) -> dict[str, dict[str, Score]]:
    by_class: dict[str, dict[str, Score]] = {}
    for (task_class, family), row in counting(options).items():
        by_class.setdefault(task_class, {})[family] = score_from(row, options)
    return by_class


def admitted(options: RoutingOptions) -> QuerySet[registry.Score]:
    rows = registry.Score.objects.all()
    return rows if options.use_published else rows.exclude(source=Source.PUBLISHED)


def counting(options: RoutingOptions) -> dict[tuple[str, str], registry.Score]:
    """For each class and family, the newest score from the best source, even where that one is stale."""
    rows = admitted(options).exclude(hold=Hold.UNCONFIRMED)
    own_classes = {row.task_class for row in rows if row.source == Source.OWN}
    best = {
        (row.task_class, row.family): row
        for row in sorted(rows, key=precedence)
        if row.source == Source.OWN or row.task_class not in own_classes
    }
    return with_refuted_held(best, rows, options)


def precedence(row: registry.Score) -> tuple[int, date, int]:
    return PRECEDENCE.index(row.source), row.measured_on, row.pk


def on_old_suite(row: registry.Score, options: RoutingOptions) -> bool:
    return (
        Version(row.suite_version) < Version(options.min_suite_version)
        if options.min_suite_version
        else False
    )


def score_from(row: registry.Score, options: RoutingOptions) -> Score:
    expiry = (row.measured_since or row.measured_on) + timedelta(options.max_evidence_age_days + 1)
    return Score(
        quality=row.quality,
        lower_bound=lower_bound(row.quality * row.tasks, row.tasks, options.confidence),
        tasks=row.tasks,
        stale_at=0 if on_old_suite(row, options) or row.hold == Hold.OUTDATED else midnight(expiry),
        output_tokens=round(row.tokens["output"] + row.tokens["reasoning"]),
        latency_ms_p95=row.latency_ms_p95,
        reasoning_tokens=round(row.tokens["reasoning"]),
    )


def midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
