"""What a call is handed."""

from dataclasses import dataclass, field
from typing import Protocol

from models_registry.adapters.base import Endpoint
from models_registry.adapters.upstream import Upstream
from routing.execution.cooldowns import Cooldowns
from routing.execution.meter import Meter
from routing.execution.store import Shelf, Store
from routing.execution.tab import Sink
from routing.scoring.snapshot import Snapshot


@dataclass
class Services:
    """These last as long as the process."""

    upstream: Upstream
    sink: Sink
    meter: Meter
    store: Store
    shelf: Shelf
    cooldowns: Cooldowns = field(default_factory=Cooldowns)


class Controls(Protocol):
    """These are as they were when the call was decided."""

    @property
    def snapshot(self) -> Snapshot: ...

    @property
    def endpoints(self) -> dict[str, Endpoint]: ...
