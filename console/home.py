"""The data directory: the database, the ledger's spool and the generated secrets."""

import base64
import contextlib
import os
import re
import tempfile
from pathlib import Path

import platformdirs

KEY_PATTERN = r"[A-Za-z0-9_-]{43}="


def prepare() -> Path:
    home = Path(os.environ.get("POINTSMAN_HOME") or platformdirs.user_data_dir("pointsman")).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.resolve()


def secret(path: Path, first: str = "") -> str:
    """Made on first use, or taken from `first`. Linking it into place lets two first starts agree on one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            draft.write(first.encode() or base64.urlsafe_b64encode(os.urandom(32)))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    text = path.read_text().strip()
    if not re.fullmatch(KEY_PATTERN, text):
        raise OSError(f"{path} is damaged. Restore it from a backup.")
    return text
