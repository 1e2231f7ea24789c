"""Spreads batches of calls over the machine's cores, in processes that give way to the gateway."""

import multiprocessing
import os
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from functools import lru_cache
from itertools import islice

from msgspec import json

from routing.backtest.comparison import Terms, compare
from routing.backtest.tally import Tally

MOST_PROCESSES = 4
NICENESS = 10
BEAT_SECONDS = 1


def tallies(terms: bytes, batches: Iterator[list[str]]) -> Generator[Tally]:
    """Each batch's tally as it is ready, and an empty one for each second in which none was."""
    processes = min(os.cpu_count() or 1, MOST_PROCESSES)
    # The caller has threads, so it must not fork.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), begin) as pool:
        pending: set[Future[Tally]] = set()
        while True:
            wanted = islice(batches, 2 * processes - len(pending))  # the rest stay out of memory
            pending |= {pool.submit(compare_batch, terms, batch) for batch in wanted}
            if not pending:
                return
            ready, pending = wait(pending, BEAT_SECONDS, FIRST_COMPLETED)
            yield from [future.result() for future in ready] or [{}]


def begin() -> None:
    os.nice(NICENESS)
    threading.Thread(target=end_with_parent, daemon=True).start()


def end_with_parent() -> None:
    """A pool's processes would wait for ever for a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def compare_batch(terms: bytes, records: list[str]) -> Tally:
    return compare(read_terms(terms), records)


@lru_cache(maxsize=1)
def read_terms(terms: bytes) -> Terms:
    return json.decode(terms, type=Terms)
