"""Keeps a detached gateway's controls and spend in step with its console."""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from console.detached import pins
from console.detached.keeping import Kept
from console.detached.link import Link
from console.detached.messages import (
    CHECK_IN_PATH,
    LONGEST_TEXT,
    VERSION,
    Answer,
    Bulletin,
    CheckIn,
    Lack,
    Orders,
    Report,
    Trouble,
)
from console.detached.outbox import Outbox
from console.detached.signing import Verifier
from console.gateway.controls import Controls
from routing.execution.meter import MemoryMeter

log = logging.getLogger(__name__)

CHECK_IN_SECONDS = 10


class Follower:
    """Its meter holds the last bulletin's spend, plus this gateway's own that the bulletin did not count."""

    def __init__(self, folder: Path, verifier: Verifier, environment: Mapping[str, str]) -> None:
        self._verifier, self._environment = verifier, environment
        self._kept_orders = Kept(folder / "snapshot.signed", Orders)
        self._kept_bulletin = Kept(folder / "spend.signed", Bulletin)
        self._bulletin = self._kept_bulletin.read(verifier) or Bulletin(verifier.gateway)
        self.outbox = Outbox(folder / "spool", self._bulletin.stored)
        self.meter = MemoryMeter(self._bulletin.spend)
        self.meter.add(self.outbox.left_over())
        self.revision: int | None = None  # until there are controls
        self.troubles: dict[str, str] = {}  # by chore
        self._lacks: dict[str, Lack] = {}
        self._in_step = False
        if orders := self._kept_orders.read(verifier):
            self._obey(orders)

    def current(self) -> Controls:
        return self._controls

    async def check_in(self, link: Link, seconds: float = CHECK_IN_SECONDS) -> None:
        """Raises `Trouble`, and then the last good controls stay in use."""
        troubles = [text[:LONGEST_TEXT] for text in self.troubles.values()]
        report = Report(VERSION, self.revision, self._lacks, troubles)
        # After any break the console may be another version, which words the same revision differently.
        asking = CheckIn(secrets.token_hex(16), report, self.outbox.files(), wants_orders=not self._in_step)
        self._in_step = False
        body = await link.post(CHECK_IN_PATH, msgspec.json.encode(asking), seconds)
        try:
            answer = msgspec.json.decode(body, type=Answer)
        except ValueError:
            raise Trouble("The answer was not a Pointsman console's. Check --console.") from None
        bulletin = self._verifier.open(answer.bulletin, Bulletin)
        if bulletin.nonce != asking.nonce:
            raise Trouble("A snapshot was refused: it is a replay of an older one.")
        if answer.orders:
            self._obey(self._verifier.open(answer.orders, Orders))
        if self.revision is None or self.revision < bulletin.revision:
            raise Trouble("The console's newest snapshot did not arrive.")
        news = replace(bulletin, nonce="") != replace(self._bulletin, nonce="")
        self._hear(bulletin)
        try:
            if answer.orders:
                await asyncio.to_thread(self._kept_orders.write, answer.orders)
            if news:
                await asyncio.to_thread(self._kept_bulletin.write, answer.bulletin)
        finally:
            self.outbox.tidy(bulletin.stored)  # on a full disk, this is what makes room
        self._in_step = True

    async def carry_out(self, chore: str, work: Callable[[], Awaitable[None]]) -> bool:
        """Whether it went well. A trouble is logged when it begins and ends, and reported while it lasts."""
        try:
            await work()
        except Exception as error:
            text = f"{chore} failed. {error}"
            if text != self.troubles.get(chore):
                log.warning("%s", text, exc_info=not isinstance(error, Trouble | OSError))
            self.troubles[chore] = text
            return False
        if self.troubles.pop(chore, None):
            log.info("%s works again.", chore)
        return True

    def _obey(self, orders: Orders) -> None:
        revision = orders.controls.revision
        if self.revision is not None and revision < self.revision:
            raise Trouble(
                f"A snapshot was refused: its revision, {revision}, is older than {self.revision}. If the "
                f"console was restored from a backup, delete {self._kept_orders.path} and restart."
            )
        controls, lacks = pins.localised(orders.controls, self._environment)
        for name, lack in lacks.items() - self._lacks.items():
            log.warning("%s", pins.explain(name, lack, orders.controls.endpoints[name]))
        if orders.revoked and revision != self.revision:
            log.error("The console has revoked this gateway, so every call is refused.")
        self._controls = replace(controls, signals=self._bulletin.signals)
        self.revision, self._lacks = revision, lacks

    def _hear(self, bulletin: Bulletin) -> None:
        change = Counter(bulletin.spend)
        change.subtract(self._bulletin.spend)
        change.subtract(self.outbox.confirm(bulletin.stored))
        self.meter.add(change)
        self._bulletin, self._controls = bulletin, replace(self._controls, signals=bulletin.signals)
