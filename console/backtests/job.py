"""A backtest's life in the worker. Backtests take turns, and one whose lease runs out starts again."""

import logging
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import timedelta

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from console.backtests.models import MOST_CALLS, Backtest
from routing.backtest import pool
from routing.backtest.comparison import Terms, compare
from routing.backtest.report import Report, report
from routing.backtest.tally import Sums, Tally
from routing.ledger.models import DAY, Entry
from routing.ledger.record import first_id_at, moment_of

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)
CANDIDATES_IN_A_BATCH = 50_000  # a decision takes time in proportion to the number of models
MOST_IN_A_BATCH = 2000

Status = Backtest.Status


def next_due() -> int | None:
    """The oldest open backtest, unless some worker is busy with one."""
    if Backtest.objects.filter(status=Status.RUNNING, lease_until__gt=timezone.now()).exists():
        return None
    return Backtest.objects.filter(status__in=Backtest.OPEN).values_list("pk", flat=True).last()


@transaction.atomic
def claim() -> Backtest | None:
    if (pk := next_due()) is None:
        return None
    Backtest.objects.filter(pk=pk).update(
        status=Status.RUNNING, lease_until=timezone.now() + LEASE, decided=0
    )
    return Backtest.objects.get(pk=pk)


def work(leaving: threading.Event) -> None:
    """Until none is due. Once `leaving` is set, it hands its backtest back."""
    while not leaving.is_set() and (backtest := claim()):
        row = Backtest.objects.filter(pk=backtest.pk, status=Status.RUNNING)
        try:
            found = conduct(backtest, row, leaving)
        except Exception:
            log.exception("Backtest %s failed.", backtest.pk)
            row.update(status=Status.FAILED, terms=b"")
            continue
        if found is None:
            row.update(status=Status.QUEUED)
        else:
            row.update(status=Status.DONE, terms=b"", calls=found.calls, result=msgspec.to_builtins(found))


def conduct(backtest: Backtest, row: QuerySet[Backtest], leaving: threading.Event) -> Report | None:
    """None if the worker is leaving, or the row has been pruned."""
    terms = msgspec.json.decode(backtest.terms, type=Terms)
    period = Entry.objects.filter(
        id__gte=first_id_at(terms.now - backtest.days * DAY), id__lt=first_id_at(terms.now)
    )
    ids = list(period.order_by("-id").values_list("id", flat=True)[:MOST_CALLS])
    row.update(calls=len(ids), since=moment_of(ids[-1]) if ids else None)
    total: Tally = defaultdict(Sums)
    decided = 0
    with closing(tallies(terms, ids)) as parts:
        for part in parts:
            for fate, sums in part.items():
                total[fate].add(sums)
                decided += sums.calls
            if leaving.is_set() or not row.update(decided=decided, lease_until=timezone.now() + LEASE):
                return None
    return report(terms, total)


def tallies(terms: Terms, ids: list[str]) -> Generator[Tally]:
    models = max(len(terms.saved.models), len(terms.draft.models), 1)
    size = min(CANDIDATES_IN_A_BATCH // models + 1, MOST_IN_A_BATCH)
    if len(ids) <= size:  # it is done sooner than a process could start
        yield from (compare(terms, batch) for batch in batches(ids, size))
    else:
        yield from pool.tallies(msgspec.json.encode(terms), batches(ids, size))


def batches(ids: list[str], size: int) -> Iterator[list[str]]:
    for start in range(0, len(ids), size):
        newest, oldest = ids[start], ids[min(start + size, len(ids)) - 1]
        yield list(Entry.objects.filter(id__range=(oldest, newest)).values_list("record_json", flat=True))
