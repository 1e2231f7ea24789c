"""Registers and revokes detached gateways, and says how each is doing."""

from datetime import timedelta
from typing import Literal, NamedTuple

from django.utils import timezone
from django.utils.timesince import timesince

from console.accounts import changes
from console.accounts.models import Change
from console.detached import pins
from console.detached.messages import VERSION
from console.fleet.briefing import signer
from console.fleet.models import DetachedGateway
from models_registry.adapters.base import Endpoint
from models_registry.models import Provider, Revision

SILENT_AFTER = timedelta(minutes=1)
TIME_TO_OBEY = timedelta(seconds=5)


class Standing(NamedTuple):
    gateway: DetachedGateway
    level: Literal["", "good", "warn", "bad"]
    label: str
    notes: list[str]


def add(actor: str, gateway: DetachedGateway) -> str:
    """The environment to start it with. Only the token's digest is stored, so it is given once."""
    lines = [f"POINTSMAN_GATEWAY_TOKEN={gateway.generate()}", f"POINTSMAN_CONSOLE_KEY={signer().public_key}"]
    changes.save(actor, gateway)
    for name, endpoint in endpoints().items():
        pin, key = pins.variables(name)
        lines += [f"{pin}={pins.quoted_pin(endpoint)}", f"{key}="]
    return "\n".join(lines)


def revoke(actor: str, gateway: DetachedGateway) -> None:
    with changes.writing():
        gateway.refresh_from_db()
        gateway.revoked_at = gateway.revoked_at or timezone.now()
        changes.save(actor, gateway)


def endpoints() -> dict[str, Endpoint]:
    return {provider.name: provider.endpoint() for provider in Provider.objects.all()}


def standings() -> list[Standing]:
    if not (gateways := list(DetachedGateway.objects.all())):
        return []
    just_changed = (last := Change.objects.first()) and timezone.now() - last.at < TIME_TO_OBEY
    revision, known = None if just_changed else Revision.current(), endpoints()
    return [standing(gateway, revision, known) for gateway in gateways]


def standing(gateway: DetachedGateway, revision: int | None, known: dict[str, Endpoint]) -> Standing:
    """`revision` is the one that it should have by now."""
    if gateway.revoked_at:
        return Standing(gateway, "", "Revoked", [])
    if not gateway.seen_at:
        return Standing(gateway, "", "Waiting", ["It has not been in touch yet."])
    report = gateway.report
    notes = [pins.explain(name, lack, known[name]) for name, lack in report.lacks.items() if name in known]
    if report.version != VERSION:
        notes.append(f"It runs {report.version} and the console {VERSION}, so it may ignore newer settings.")
    if timezone.now() - gateway.seen_at > SILENT_AFTER:
        silence = f"Silent for {timesince(gateway.seen_at)}. If it is running, it obeys its last snapshot."
        return Standing(gateway, "bad", "Silent", [silence, *report.troubles, *notes])
    if revision is not None and report.revision != revision:
        behind = f"Its controls are at revision {report.revision or 0}, and the console's at {revision}."
        return Standing(gateway, "bad", "Behind", [behind, *report.troubles, *notes])
    if report.troubles:
        return Standing(gateway, "bad", "Failing", [*report.troubles, *notes])
    if notes:
        return Standing(gateway, "warn", "Needs attention", notes)
    return Standing(gateway, "good", "In step", [])
