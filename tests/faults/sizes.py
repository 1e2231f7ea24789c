import os

import pytest

FULL = os.environ.get("FAULTS") == "full"
only_in_full = pytest.mark.skipif(not FULL, reason="`make faults` runs it")


def size(small, full):
    return full if FULL else small


KILLS = size(1, 20)
OUTAGE_SECONDS = size(0, 31)  # past SQLite's own wait for a lock
CALLERS = size(4, 8)  # at once, for each key

SHARED = pytest.param("shared", marks=only_in_full)  # a second server is more than CI has time for
on_both = pytest.mark.parametrize("site", ["alone", SHARED], indirect=True)
on_shared = pytest.mark.parametrize("site", [SHARED], indirect=True)
