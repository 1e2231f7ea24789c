"""The ledger's writer runs in a process of its own, so that it never holds up a call.

It runs until its standard input closes, which it does however the server ends.
"""

import gc
import logging
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.db import connection

log = logging.getLogger(__name__)

DRAIN_SECONDS = 0.4
RETRY_SECONDS = 1


@contextmanager
def supervised() -> Iterator[None]:
    """Keeps a writer running. On the way out, waits for it to store what is left."""
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE) as writer:
                while not stopping.wait(RETRY_SECONDS):
                    if writer.poll() is not None:
                        log.error(
                            "The ledger's writer ended with status %s; starting another.", writer.returncode
                        )
                        break

    supervisor = threading.Thread(target=supervise, name="ledger writer")
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def main() -> None:
    # These reach the whole process group, but the writer must outlive the server's last call.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    django.setup()
    from routing.ledger.writer import Writer  # it needs Django to be set up

    gc.freeze()  # or each batch has the collector walk all of Django
    writer = Writer(settings.SPOOL_DIR)
    wait, last_round = 0.0, False
    while not last_round:
        last_round = bool(select.select([sys.stdin], [], [], wait)[0])
        try:
            writer.drain()
            wait = DRAIN_SECONDS
        except Exception:
            log.exception("Records could not be stored. They stay in the spool.")
            connection.close()
            wait = RETRY_SECONDS


if __name__ == "__main__":
    main()
