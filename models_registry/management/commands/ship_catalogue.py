from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from msgspec.structs import replace

from models_registry.catalogue import store


class Command(BaseCommand):
    help = "Rebuilds the facts that ship with Pointsman from a copy of LiteLLM's price file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--release", required=True, help="the LiteLLM release that the file is from")
        parser.add_argument("--as-of", required=True, type=date.fromisoformat, help="that release's date")

    def handle(self, *args: Any, **options: Any) -> None:
        catalogue, skipped = store.read(options["file"].read_bytes(), options["file"].name, options["as_of"])
        store.SHIPPED.write_bytes(replace(catalogue, source=f"LiteLLM {options['release']}").pack())
        self.stdout.write(f"Wrote {catalogue.size} chat models; skipped {skipped}.")
