"""What each machine tells the others of its spool, which they cannot see."""

import socket
import time
import uuid
from contextlib import suppress
from pathlib import Path

from django.db.models import QuerySet

from routing.ledger.models import DAY, SpoolMark
from routing.ledger.record import skim
from routing.ledger.spool import SUFFIX

NOTED_EVERY_SECONDS = 60
SILENT_SECONDS = 3 * NOTED_EVERY_SECONDS
LOST_SECONDS = 7 * DAY


def note(spool: Path) -> None:
    """Call it under the writer's lock."""
    now, name = time.time(), name_of(spool)
    mine, firsts = SpoolMark.objects.filter(spool=name), [first_call(each) or now for each in files(spool)]
    if not firsts:
        if mine.exists():
            mine.delete()
    elif not mine.filter(oldest__lte=min(firsts), noted_at__gt=now - NOTED_EVERY_SECONDS).exists():
        SpoolMark(name, socket.gethostname(), min(firsts), now).save()
        SpoolMark.objects.filter(noted_at__lt=now - LOST_SECONDS).delete()


def oldest_call(spool: Path) -> float:
    """In any machine's spool."""
    theirs = others(spool).values_list("oldest", flat=True)
    return min([time.time(), *filter(None, map(first_call, files(spool))), *theirs])


def unheard(spool: Path, seconds: float = SILENT_SECONDS) -> list[str]:
    """The machines that have been silent for so long, and may have records that the ledger lacks."""
    silent = others(spool).filter(noted_at__lte=time.time() - seconds)
    return sorted(set(silent.values_list("machine", flat=True)))


def heard(spool: Path) -> dict[str, str]:
    """The other spools that are not silent, and the machine of each."""
    lately = others(spool).filter(noted_at__gt=time.time() - SILENT_SECONDS)
    return dict(lately.values_list("spool", "machine"))


def others(spool: Path) -> QuerySet[SpoolMark]:
    known = SpoolMark.objects.filter(noted_at__gte=time.time() - LOST_SECONDS)
    return known.exclude(spool=name_of(spool)) if (spool / "name").exists() else known


def name_of(spool: Path) -> str:
    """It stays with the folder, whichever machine or container has that next."""
    path = spool / "name"
    if not (path.exists() and path.stat().st_size):
        with path.open("a") as file:  # of two that start at once, the first decides
            file.write(uuid.uuid4().hex)
    return path.read_text()[:32]


def files(spool: Path) -> list[Path]:
    return list(spool.glob(f"*{SUFFIX}"))


def first_call(path: Path) -> float | None:
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                return skim(line).at
    return None
