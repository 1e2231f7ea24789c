"""Loading Django, which is most of the time that a command takes."""

import atexit
import gc

import django
lazy from django.db import connections


def load_django() -> None:
    """What it imports stays for good, so the collector need not walk it, neither now nor at exit."""
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.enable()
    atexit.register(connections.close_all)  # frozen with the rest, they would never be closed
