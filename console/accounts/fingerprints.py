"""The database remembers which keys are the install's, so that a machine with others does no harm."""

import hashlib

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from console import keys
from console.accounts import changes
from console.accounts.models import Fingerprint
from models_registry.models import Provider


def check() -> None:
    """The keys of the first machine to start become the install's."""
    if not Fingerprint.objects.exists():
        with transaction.atomic():
            if not Fingerprint.objects.exists():
                refuse_unless_it_unseals()
                store()
    if names := wrong():
        raise refusal(names)


def adopt(actor: str) -> list[str]:
    """Makes this machine's keys the install's, and gives the names of those that changed."""
    with changes.writing():
        names = wrong()
        store()
        changes.record(actor, "changed", "keys", dict.fromkeys(names, "(old)"), dict.fromkeys(names, "(new)"))
    return names


def own() -> dict[str, str]:
    return {
        name: hashlib.sha256(f"fingerprint {key}".encode()).hexdigest()[:32]
        for name, key in settings.KEYS.items()
    }


def wrong() -> list[str]:
    known = dict(Fingerprint.objects.values_list("name", "digest"))
    return [name for name, digest in own().items() if known.get(name) != digest]


def store() -> None:
    for name, digest in own().items():
        Fingerprint(name, digest).save()


def refuse_unless_it_unseals() -> None:
    """A database from before there were fingerprints has only its secrets to test a given key on."""
    sealed = Provider.objects.exclude(sealed_api_key="")
    if keys.given("encryption") and sealed and not any(each.api_key_is_readable for each in sealed):
        raise refusal(["encryption"])


def refusal(names: list[str]) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"This machine has the wrong keys for its database. Set {', '.join(map(keys.variable, names))} as "
        "`pointsman secrets` prints them on a machine that works. If they are lost for good, run "
        "`pointsman secrets --adopt`."
    )
