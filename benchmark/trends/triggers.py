"""Notices the reasons to measure again. The database lets each in once, however many schedulers look."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec
from django.db import transaction
from django.utils import timezone

from benchmark.models import Run
from benchmark.runs.workspace import Workspace
from benchmark.trends.models import Lookout, Trigger
from benchmark.trends.watch import Subject, Watch, WatchedClass
from models_registry.models import Revision, Score, Version
from models_registry.money import Pico
from models_registry.prices import Prices
from models_registry.words import counted
from routing.ledger.models import DAY
from routing.scoring.snapshot import Model

Cause = Trigger.Cause

# These arise from how things stand, and not from an event, so they can pass without a run.
PASSING = (Cause.SCHEDULE, Cause.STALE, Cause.UNPROVEN)


def look(watch: Watch) -> None:
    with transaction.atomic():
        before = catch_up(watch.workspace)
        versions = list(Version.changes().filter(noticed=False))
        Version.objects.filter(pk__in=[each.pk for each in versions]).update(noticed=True)
        options = watch.options.remeasure
        due = [*due_by_age(watch), *left_unproven(watch)]
        found = [*due, *(new_versions(watch, versions) if options.on_new_version else ())]
        if before and options.on_new_model:
            found += new_models(watch, before.seen)
        if before and options.on_price_change:
            found += price_changes(watch, before)
        if not Run.objects.filter(status__in=Run.OPEN).exists():
            still = {trigger.identity for trigger in due}
            passing = Trigger.objects.filter(waiting=True, cause__in=PASSING)
            passing.filter(pk__in=[each.pk for each in passing if each.identity not in still]).delete()
        Trigger.objects.bulk_create(found, ignore_conflicts=True)


def look_away() -> None:
    """What changes while re-measurement is off is no reason for a run when it is switched on."""
    if not Lookout.objects.filter(revision=Revision.current()).exists():
        catch_up(Workspace())
    Version.changes().filter(noticed=False).update(noticed=True)
    Trigger.objects.filter(waiting=True).delete()


def catch_up(workspace: Workspace) -> Lookout | None:
    """How things stood at the last look, if they may have changed and no other scheduler has seen to it."""
    before, _ = Lookout.objects.get_or_create(pk=1)
    seen = {name: model.prices for name, model in workspace.models.items() if model.prices}
    unseen = Lookout.objects.filter(revision=before.revision, revision__lt=workspace.revision)
    return before if unseen.update(revision=workspace.revision, seen=msgspec.to_builtins(seen)) else None


def trigger(cause: Cause, watched: WatchedClass, model: Model, occasion: object, sentence: str) -> Trigger:
    return Trigger(
        cause=cause,
        task_class=watched.name,
        family=model.family,
        occasion=str(occasion),
        model=model.id,
        task_set=watched.task_set,
        sentence=sentence,
    )


def due_by_age(watch: Watch) -> Iterator[Trigger]:
    """While a score awaits its review, buying another would only add to the queue."""
    options, today = watch.options.remeasure, timezone.now().date()
    notice = min(options.days_before_stale, watch.options.max_evidence_age_days / 2) * DAY
    in_review = set(Score.objects.filter(hold=Score.Hold.UNCONFIRMED).values_list("task_class", "family"))
    for watched in watch.classes.values():
        for family, (members, score, stale_at, verdict) in watched.subjects.items():
            if score is None or (watched.name, family) in in_review:
                continue
            since, whose = (
                score.measured_since or score.measured_on,
                f"The score of {family} in {watched.name}",
            )
            days = (today - since).days
            if options.every_days and days >= options.every_days:
                sentence = f"{whose} was {counted(days, 'day')} old."
                occasion = f"{since}, {days // options.every_days * options.every_days} days on"
                yield trigger(Cause.SCHEDULE, watched, members[0], occasion, sentence)
            if notice and verdict != "below_bar" and stale_at < time.time() + notice:
                day = datetime.fromtimestamp(stale_at, UTC)
                when = "had gone stale" if verdict == "stale" else f"was to go stale on {day.day} {day:%b %Y}"
                occasion = str(since) if stale_at else f"{score.measured_on}, outdated"
                yield trigger(Cause.STALE, watched, members[0], occasion, f"{whose} {when}.")


def left_unproven(watch: Watch) -> Iterator[Trigger]:
    """A proof stops at the first moment that it can, so as many tasks again often fall just short of it."""
    asked_again = Run.with_full_plan(Run.objects.filter(renewal__isnull=False, cancelling=False))
    for watched in watch.classes.values():
        for family, (members, score, _, verdict) in watched.subjects.items():
            if score and score.run in asked_again and verdict == "unproven":
                sentence = f"Run {score.run} left {family} above the bar in {watched.name}, but not proven."
                yield trigger(Cause.UNPROVEN, watched, members[0], score.run, sentence)


def new_versions(watch: Watch, versions: list[Version]) -> Iterator[Trigger]:
    for version in versions:
        for watched, subject, model in places_of(watch, version.model):
            if subject.score:
                sentence = (
                    f"{model.id} began to answer as “{version.name}”, and has a score in {watched.name}."
                )
                found = trigger(Cause.VERSION, watched, model, version.pk, sentence)
                found.at = version.first_seen
                yield found


def new_models(watch: Watch, seen: dict[str, Any]) -> Iterator[Trigger]:
    for model_id in watch.workspace.models.keys() - seen.keys():
        for watched, subject, model in places_of(watch, model_id):
            score = subject.score
            if score is None or score.source == Score.Source.PUBLISHED or subject.stale_at <= time.time():
                sentence = f"{model.id} was enabled, and had no fresh score of yours in {watched.name}."
                yield trigger(Cause.ENABLED, watched, model, f"{model.enabled_at:.6f}", sentence)


def places_of(watch: Watch, model_id: str) -> Iterator[tuple[WatchedClass, Subject, Model]]:
    if model := watch.workspace.models.get(model_id):
        for watched in watch.classes.values():
            if (subject := watched.subjects.get(model.family)) and model in subject.members:
                yield watched, subject, model


def price_changes(watch: Watch, before: Lookout) -> Iterator[Trigger]:
    """For each model that has come to cost less than the one that had the work, unless it is known unfit."""
    old = msgspec.convert(before.seen, dict[str, Prices])
    for watched in watch.classes.values():
        proven = [*each.members for each in watched.subjects.values() if each.verdict == "proven"]
        holders = [model for model in (*proven, watched.baseline) if model.id in old]
        if not holders:
            continue
        holder = min(holders, key=lambda model: watched.cost(model.family, old[model.id]))
        was, now = costs(watched, holder, old)
        for subject in watched.subjects.values():
            if subject.verdict in ("below_bar", "too_slow") or subject.model.family == holder.family:
                continue
            for model in (each for each in subject.members if each.id in old):
                its_was, its_now = costs(watched, model, old)
                if its_was >= was and its_now < now:
                    sentence = f"A price change made {model.id} cheaper than {holder.id} in {watched.name}."
                    yield trigger(Cause.PRICE, watched, model, before.revision, sentence)


def costs(watched: WatchedClass, model: Model, old: dict[str, Prices]) -> tuple[Pico, Pico]:
    assert model.prices is not None, "Match drops every model without a price"
    return watched.cost(model.family, old[model.id]), watched.cost(model.family, model.prices)
