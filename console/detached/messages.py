"""What a detached gateway and its console say to each other. Versions differ, so new fields need defaults."""

from importlib.metadata import version
from typing import Annotated, Literal

from msgspec import Meta, Struct

from console.gateway.controls import Controls
from models_registry.money import Pico
from routing.execution.cooldowns import Signals
from routing.execution.meter import Spend

VERSION = version("pointsman")
CHECK_IN_PATH, RECORDS_PATH = "detached/v1/check-in", "detached/v1/records"
FILE_PATTERN = "[0-9a-f]{32}"  # the name of a spool file, without its suffix
LONGEST_TEXT = 500

Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Lack = Literal["unpinned", "moved", "no_credential", "unknown_kind", "same_name"]


class Report(Struct, frozen=True):
    """How a gateway is doing."""

    version: Text = ""
    revision: Count | None = None
    lacks: dict[Text, Lack] = {}  # by provider
    troubles: Annotated[list[Text], Meta(max_length=10)] = []


class CheckIn(Struct, frozen=True):
    nonce: Text
    report: Report
    files: list[Text] = []  # in its spool
    wants_orders: bool = False  # even if it has their revision


class Addressed(Struct, frozen=True, tag=True):
    """What the console signs. The tag stops one kind from passing as another."""

    gateway: str  # the digest of its token


class Orders(Addressed, frozen=True):
    """A snapshot of the controls, with no provider's key in it."""

    controls: Controls
    revoked: bool = False


class Bulletin(Addressed, frozen=True):
    """What changes without a revision. It answers one check-in, so it cannot be replayed."""

    nonce: str = ""
    revision: int = 0  # so that a snapshot cannot be withheld unnoticed
    signals: Signals = Signals()
    spent: list[tuple[str, str, Pico]] = []
    stored: dict[str, int] = {}  # how many records of each spool file `spent` includes

    @property
    def spend(self) -> Spend:
        return {(scope, label): amount for scope, label, amount in self.spent}


class Answer(Struct, frozen=True):
    """Both are signed."""

    bulletin: str
    orders: str | None = None


class Trouble(Exception):
    """Why an exchange with the console came to nothing, as a sentence."""
