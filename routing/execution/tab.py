"""One call's accounts: nothing is spent until the limits have admitted it and the ledger knows of it."""

import logging
from contextlib import suppress
from typing import Protocol

from models_registry.money import Pico
from routing.execution.limits import Claim, Refused
from routing.execution.meter import Meter
from routing.ledger.record import Attempt, Purpose, Record, Refusal
from routing.scoring.snapshot import Budget

log = logging.getLogger(__name__)


class Page(Protocol):
    """The place in a sink for one call's intents and record."""

    def append(self, record: Record) -> None: ...

    def release(self) -> None: ...


class Sink(Protocol):
    def hold(self) -> Page: ...


def unrecordable(error: OSError) -> Refused:
    log.error("A call was refused because it could not be recorded: %s", error)
    return Refused(Refusal("ledger_unavailable", "The call could not be recorded."))


class Tab:
    """Everything but `amend` and `close` raises `Refused`."""

    def __init__(self, record: Record, sink: Sink, meter: Meter, budgets: dict[str, Budget]) -> None:
        self._record, self._meter = record, meter
        self._claim = Claim.of(record.id, record.request.key, record.at, budgets)
        try:
            self._page = sink.hold()
        except OSError as error:
            raise unrecordable(error) from None

    async def admit(self, worst_case: Pico = 0) -> None:
        claim, record = self._claim, self._record
        if self._meter.outlives_process and not record.open and (claim.ceilings or claim.rates):
            self._intend()  # only a call's record releases its hold, so there must be sure to be one
        await self._meter.hold(claim, record.cost + worst_case)

    async def reserve(self, purpose: Purpose, entry: Attempt, to_follow: Pico = 0) -> None:
        await self.admit(entry.cost + to_follow)
        entry.purpose = purpose
        entries = self._record.attempts if purpose in ("answer", "escalation") else self._record.errands
        entries.append(entry)
        try:
            self._intend()
        except Refused:
            entries.pop()
            raise

    def _intend(self) -> None:
        self._record.open = True
        try:
            self._page.append(self._record)
        except OSError as error:
            raise unrecordable(error) from None

    def amend(self) -> None:
        """Brings an intent up to date. If there is no room for that, the earlier one stands."""
        if self._record.open:
            with suppress(OSError):
                self._page.append(self._record)

    async def close(self) -> None:
        record = self._record
        record.open = False
        try:
            self._page.append(record)
        except OSError:
            log.exception("Decision %s could not be recorded; any intent of it stands.", record.id)
        finally:
            self._page.release()
            if self._claim.held is not None:
                await self._meter.settle(
                    self._claim, record.cost, not record.cost and record.status == "refused"
                )
