"""The catalogue in use: the facts that ship with Pointsman, under whatever an admin has loaded since."""

import gzip
import io
import urllib.request
import zlib
from datetime import date
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from models_registry.catalogue.litellm import CatalogueError, PriceLists, parse
from models_registry.facts import Facts
from models_registry.models import CatalogueUpdate

SHIPPED = Path(__file__).with_name("facts.json.gz")
DEFAULT_URL = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
MAX_BYTES = 32 * 2**20
DOWNLOAD_SECONDS = 30


class Catalogue(Struct, frozen=True):
    source: str
    as_of: date
    price_lists: PriceLists

    @property
    def size(self) -> int:
        return sum(facts is not None for models in self.price_lists.values() for facts in models.values())

    def state(self) -> dict[str, Any]:
        lists = msgspec.json.decode(msgspec.json.encode(self.price_lists))
        entries = {f"{name}/{key}": facts for name, models in lists.items() for key, facts in models.items()}
        return {"source": self.source, "as_of": self.as_of} | entries

    def pack(self) -> bytes:
        return gzip.compress(msgspec.json.encode(self, order="deterministic"), 6, mtime=0)


def unpack(packed: bytes) -> Catalogue:
    return msgspec.json.decode(gzip.decompress(packed), type=Catalogue)


@cache
def shipped() -> Catalogue:
    return unpack(SHIPPED.read_bytes())


def current() -> Catalogue:
    update = CatalogueUpdate.objects.first()
    if update is None:
        return shipped()
    return overlay(*sorted([shipped(), unpack(bytes(update.packed))], key=lambda each: each.as_of))


def overlay(older: Catalogue, newer: Catalogue) -> Catalogue:
    """What the newer one leaves out stays, so that a partial file loses nothing."""
    merged = {name: dict(models) for name, models in older.price_lists.items()}
    for name, models in newer.price_lists.items():
        known = merged.setdefault(name, {})
        known |= {key: completed(facts, known.get(key)) for key, facts in models.items()}
    return Catalogue(newer.source, newer.as_of, merged)


def completed(newer: Facts | None, older: Facts | None) -> Facts | None:
    """An entry with no context window is a fragment, such as a new price, and changes only what it states."""
    if newer is None or older is None or newer.context is not None:
        return newer
    stated = {name: value for name, value in asdict(newer).items() if value != getattr(Facts(), name)}
    return replace(older, **stated | {"traits": older.traits})


def keep(catalogue: Catalogue) -> None:
    CatalogueUpdate(pk=1, packed=overlay(current(), catalogue).pack()).save()


def read(raw: bytes, source: str, today: date) -> tuple[Catalogue, list[str]]:
    """A catalogue from LiteLLM's file, gzipped if its name says so, and the entries that it had to skip."""
    if source.endswith(".gz"):
        try:
            raw = gzip.GzipFile(fileobj=io.BytesIO(raw)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise CatalogueError(f"it is not a complete gzip file ({error})") from None
    if len(raw) > MAX_BYTES:
        raise CatalogueError(f"it is larger than {MAX_BYTES >> 20} MiB")
    price_lists, skipped = parse(raw, today)
    return Catalogue(source, today, price_lists), skipped


def download(url: str) -> bytes:
    if not url.startswith(("https://", "http://")):
        raise CatalogueError("its address must start with https:// or http://")
    try:
        with urllib.request.urlopen(url, timeout=DOWNLOAD_SECONDS) as response:
            return bytes(response.read(MAX_BYTES + 1))
    except (OSError, HTTPException, ValueError) as error:
        raise CatalogueError(f"it could not be downloaded ({error})") from None
