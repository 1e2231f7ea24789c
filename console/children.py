"""The processes that a command keeps beside it.

Each runs until its standard input closes, which it does however the server ends.
"""

import logging
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from console.startup import load_django

log = logging.getLogger(__name__)

RESTART_SECONDS = 1


@contextmanager
def supervised(module: str, name: str, *arguments: str) -> Iterator[None]:
    """Keeps a module running. On the way out, waits for it to finish."""
    command, stopping = [sys.executable, "-P", "-m", module, *arguments], threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
                while not stopping.wait(RESTART_SECONDS):
                    if child.poll() is not None:
                        log.error("The %s ended with status %s; starting another.", name, child.returncode)
                        break

    supervisor = threading.Thread(target=supervise, name=name)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def begin() -> None:
    # These reach the whole process group, but a child must end in its own way, after the server.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    load_django()
