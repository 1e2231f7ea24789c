"""All that a gateway is told by the console, frozen at one moment."""

import hashlib

from msgspec import Struct

from models_registry.adapters.base import Endpoint
from routing.capture.call import Sampling
from routing.execution.cooldowns import Signals
from routing.scoring.snapshot import Snapshot


class Key(Struct, frozen=True):
    name: str
    may_call: bool
    task_class: str | None = None  # a default
    agent: str | None = None  # this and `env` are fixed, so that no hint escapes a policy
    env: str | None = None
    digest: str = ""  # names can be shared


class Controls(Struct, frozen=True):
    revision: int
    snapshot: Snapshot
    endpoints: dict[str, Endpoint]  # by provider
    keys: dict[str, Key]  # by digest
    signals: Signals = Signals()
    captures: dict[str, Sampling] = {}  # by agent


def key_digest(secret: bytes) -> str:
    """Keys are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret).hexdigest()
