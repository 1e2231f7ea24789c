"""Moves an agent to a replay's candidate, and back."""

from collections.abc import Iterator
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.template.defaultfilters import date
from django.utils import timezone
from django.utils.text import capfirst

from benchmark import releases
from benchmark.models import Candidate, Step
from console.accounts import changes
from console.actions import moves
from models_registry import names
from routing.models import Release, RoutingSettings
from routing.scoring.decision import key_of
from routing.scoring.snapshot import AUTO

ROUTER = "the router"  # the actor when a release lapses

End = Release.End


def make(actor: str, candidate: Candidate, reason: str = "") -> Release:
    with changes.writing():
        candidate.refresh_from_db()
        replay, offer, reason = candidate.replay, releases.offer(candidate), reason.strip()
        if offer.obstacle or offer.made:
            raise ValidationError(
                offer.obstacle or f"{replay.agent} is on {key_of(candidate.model)} already."
            )
        if offer.needs_reason and not reason:
            raise ValidationError({"reason": f"{capfirst(offer.needs_reason)} needs a reason."})
        current, previous, moved = offer.current, replay.recorded, asked_for(candidate)
        if current:
            close(current, End.REPLACED)
        if current and current.model == candidate.model:  # a renewal keeps what was moved
            moved |= {*current.moves}
            previous = current.previous if previous == candidate.model else previous
        release = Release.objects.create(
            agent=replay.agent,
            model=candidate.model,
            previous=previous,
            moves=sorted(moved),
            replay=replay.pk,
            verdict=candidate.verdict,
            margin=replay.margin,
            measured_at=candidate.measured_at,
            reason=reason,
            made_by=actor,
            replaces=current,
        )
        before = {"model": current.model if current else previous}
        changes.record(actor, "released", f"the agent {release.agent}", before, release.state())
    return release


def asked_for(candidate: Candidate) -> set[str]:
    """If the replayed calls have been deleted, the ledger says what the agent asks its recorded model by."""
    replay = candidate.replay
    steps = candidate.steps.filter(call__isnull=False).exclude(state__in=Step.SKIPPED)
    sent = set(steps.values_list("call__requested", flat=True).distinct()) or {
        record.request.model for record in moves.recent(replay.agent) if record.served_by == replay.recorded
    }
    routable = {AUTO: AUTO, **names.routable(names.enabled_models())}
    return {replay.recorded, *(routable[name] for name in sent if name in routable)}


def undo(actor: str, release: Release) -> None:
    """The release that it replaced comes back, if that was to another model and its evidence still holds."""
    with changes.writing():
        release.refresh_from_db()
        if release.end:
            raise ValidationError(f"This release has already ended. {release.get_end_display()}")
        close(release, End.UNDONE)
        earlier, back_to = release.replaces, release.previous
        while earlier and earlier.model == release.model:
            earlier = earlier.replaces
        if earlier and not releases.lapse_of(earlier, RoutingSettings.load().options):
            close(earlier, "")
            back_to = earlier.model
        changes.record(actor, "undid", f"the {release}", {"model": release.model}, {"model": back_to})


def end_lapsed() -> None:
    """Decisions see for themselves when a release is too old. Only this sees a change of verdict or model."""
    options = RoutingSettings.load().options
    for release in Release.current():
        if end := releases.lapse_of(release, options):
            with changes.writing():
                if Release.current().filter(pk=release.pk).exists():
                    close(release, end)
                    before, after = {"model": release.model}, {"lapsed": end.label}
                    changes.record(ROUTER, "ended", f"the {release}", before, after)


def notices(days: int) -> Iterator[str]:
    """Of each agent's latest release, if it lapses within so many days or has lapsed within them."""
    options, now, near = RoutingSettings.load().options, timezone.now(), timedelta(days)
    recent = Release.objects.filter(ended_at__gt=now - near).order_by("ended_at")
    for release in {each.agent: each for each in [*recent, *Release.current()]}.values():
        subject, lapses_at = f"The {release} to {key_of(release.model)}", release.lapses_at(options)
        if release.lapsed:
            yield f"{subject} has lapsed. {release.get_end_display()}"
        elif not release.end and lapses_at < now + near:
            yield f"{subject} lapses on {date(timezone.localtime(lapses_at), 'j M Y')}."


def close(release: Release, end: str) -> None:
    """A blank end opens it again."""
    release.end, release.ended_at = end, timezone.now() if end else None
    release.save(update_fields=["end", "ended_at"])
