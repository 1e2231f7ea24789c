"""What a replay's verdict allows, and when it stops supporting a release."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from benchmark.models import Candidate, Run
from benchmark.replay.changes import last_changes
from benchmark.replay.report import points
from models_registry import names
from routing.models import Release, RoutingSettings
from routing.options import RoutingOptions
from routing.scoring.decision import key_of

Verdict = Candidate.Verdict


class Offer(NamedTuple):
    current: Release | None  # the agent's, to whichever model
    made: bool  # it is to this candidate, on this replay
    obstacle: str
    needs_reason: str  # what it is needed for, if it is
    mode: str


def offer(candidate: Candidate) -> Offer:
    options, replay = RoutingSettings.load().options, candidate.replay
    current = Release.current().filter(agent=replay.agent).first()
    made = current is not None and (current.model, current.replay) == (candidate.model, replay.pk)
    leaving = [replay.recorded, *([current.model] if current else [])]
    changes_tier = any(tier_of(each) != tier_of(candidate.model) for each in leaving)
    needs_reason = ""
    if changes_tier and candidate.verdict != Verdict.SAFE:
        needs_reason = "a move to another tier without a safe verdict"
    elif replay.is_lenient:
        needs_reason = f"a release at a margin as wide as {points(replay.margin)}"
    return Offer(current, made, obstacle(candidate, options), needs_reason, options.mode)


def tier_of(model_id: str) -> int | None:
    row = names.by_id(model_id)
    return row.quality_tier if row else None


def obstacle(candidate: Candidate, options: RoutingOptions) -> str:
    key, row = key_of(candidate.model), names.by_id(candidate.model)
    if candidate.replay.run.is_open:
        return "The replay has not ended."
    if not (row and row.enabled):
        return f"{key} is not enabled."
    if not is_fresh(candidate, options):
        return "This replay is too old to count. Replay the agent again."
    worse = Candidate.objects.filter(
        replay__agent=candidate.replay.agent, model=candidate.model, verdict=Verdict.WORSE
    )
    if later := worse.filter(replay__gt=candidate.replay_id).last():
        return f"Replay {later.replay_id} has since found {key} worse."
    if change := change_since(candidate.replay_id, candidate.model):
        return f"{change.label} Replay the agent again."
    return ""


def is_fresh(candidate: Candidate, options: RoutingOptions) -> bool:
    return timezone.now() < candidate.measured_at + timedelta(options.max_evidence_age_days)


def change_since(replay: int, model_id: str) -> Release.End | None:
    """Since it was started, because one that spans a change has not measured the model as it is now."""
    started = Run.objects.get(pk=replay).created_at
    return next((kind for kind, at in last_changes(model_id).items() if at > started), None)


def is_proven(agent: str, model_id: str) -> bool:
    latest = Candidate.latest(agent, model_id)
    return bool(
        latest
        and latest.verdict == Verdict.SAFE
        and is_fresh(latest, RoutingSettings.load().options)
        and not change_since(latest.replay_id, model_id)
    )


def lapse_of(release: Release, options: RoutingOptions) -> Release.End | None:
    """One that was made with a reason outlives the verdict that its admin saw, but not a worse one."""
    if timezone.now() >= release.lapses_at(options):
        return Release.End.STALE
    since = Candidate.objects.filter(
        replay__agent=release.agent, model=release.model, replay__gte=release.replay
    )
    verdicts = dict(since.values_list("replay", "verdict"))
    own = verdicts.pop(release.replay, Verdict.UNKNOWN)
    if Verdict.WORSE in verdicts.values() or own not in (release.verdict, Verdict.SAFE):
        return Release.End.OVERTURNED
    return change_since(release.replay, release.model)
