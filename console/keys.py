"""The three keys of an install. Every machine needs the same ones, and the database holds none of them."""

import os
import re
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from console import home

NAMES = ("secret", "encryption", "signing")

Keys = dict[str, str]


def variable(name: str) -> str:
    return f"POINTSMAN_{name.upper()}_KEY"


def load(folder: Path) -> Keys:
    """Those that the environment does not give are kept in the folder, and made on first use."""
    return {name: given(name) or home.secret(folder / f"{name}.key") for name in NAMES}


def given(name: str) -> str | None:
    """By its variable, or in the file that its `_FILE` variable names."""
    source = variable(name)
    key, file = os.environ.get(source), os.environ.get(f"{source}_FILE")
    if key and file:
        raise ImproperlyConfigured(f"Set {source} or {source}_FILE, but not both.")
    if file:
        key, source = Path(file).read_text(), f"The file in {source}_FILE"
    elif not key:
        return None
    if not re.fullmatch(home.KEY_PATTERN, key := key.strip()):
        raise ImproperlyConfigured(f"{source} is not a key as `pointsman secrets` prints them.")
    return key


def install(keys: Keys, folder: Path) -> None:
    """A key that is already in use is never replaced: something may be sealed with it."""
    for name in NAMES:
        path = folder / f"{name}.key"
        if (key := given(name)) and key != keys[name]:
            raise ImproperlyConfigured(
                f"The environment's {name} key is not the backup's. Unset {variable(name)}, or correct it."
            )
        if not key and path.exists() and home.secret(path) != keys[name]:
            raise ImproperlyConfigured(f"{path} is not the backup's. Restore into an empty POINTSMAN_HOME.")
    for name in NAMES:
        if not given(name):
            home.secret(folder / f"{name}.key", keys[name])
