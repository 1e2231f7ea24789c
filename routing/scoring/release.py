"""A release sends an agent's calls to the model that a replay vouched for."""

from routing.scoring import evidence
from routing.scoring.field import Entrant, Field
from routing.scoring.snapshot import AUTO, Release


def release_for(field: Field) -> Release | None:
    """A call that asks for another model than the replayed ones did is work that nothing vouches for."""
    release = field.settings.releases.get(field.request.agent or "")
    if release and field.now < release.lapses_at and (field.named or AUTO) in release.moves:
        return release
    return None


def released(field: Field, release: Release, reference: Entrant) -> Entrant | None:
    """Its model, unless that cannot take the call. The model's row then says why."""
    if not (entrant := field.allowed.get(release.model)):
        return None
    signal, quality = (
        field.request.signals.get(release.model),
        release.measured_since.get(field.task_class or ""),
    )
    bar = evidence.bar_for(field.settings, field.class_settings, reference.score)
    if signal and signal.out_of_service:
        entrant.row.reason = "unavailable"
    elif bar and quality is not None and quality < bar:
        entrant.row.reason = "below_bar"
    elif release.model in evidence.cramped(field):
        entrant.row.reason = "no_room_to_answer"
    return None if entrant.row.reason else entrant


def backups(field: Field, release: Release) -> list[Entrant]:
    """The previous model and the call's own, the cheaper first."""
    wanted = dict.fromkeys([release.previous, field.named or ""])
    found = [field.allowed[each] for each in wanted if each in field.allowed and each != release.model]
    return sorted(found, key=lambda entrant: entrant.cost)
