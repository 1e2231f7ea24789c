"""The console's last word, kept on disk as it was signed, for a restart during an outage."""

import logging
import os
from pathlib import Path

from console.detached.messages import Addressed, Trouble
from console.detached.signing import Verifier

log = logging.getLogger(__name__)


class Kept[Message: Addressed]:
    def __init__(self, path: Path, kind: type[Message]) -> None:
        self.path, self._kind = path, kind

    def read(self, verifier: Verifier) -> Message | None:
        try:
            return verifier.open(self.path.read_text("utf-8", "replace"), self._kind)
        except FileNotFoundError:
            return None
        except Trouble as trouble:
            log.warning("%s is ignored. %s", self.path, trouble)
            return None

    def write(self, signed: str) -> None:
        draft = self.path.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(signed.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
