"""Stores records with their roll-ups in one transaction. Storing a record again changes nothing."""

from collections.abc import Sequence

from django.db import transaction

from routing.ledger import rollups
from routing.ledger.measures import Place, measures_of, place_of
from routing.ledger.models import Entry, Total
from routing.ledger.record import Record, skim
from routing.ledger.sql import insert

Line = tuple[Record, bytes]

BATCH = 5000


def load(lines: Sequence[Line]) -> None:
    by_id = {record.id: (record, line) for record, line in lines}
    if not by_id:
        return
    with transaction.atomic():
        for stored in Entry.objects.filter(id__in=list(by_id)).values_list("id", flat=True):
            del by_id[stored]
        records = [record for record, _ in by_id.values()]
        places = list(map(place_of, records))
        entries = (
            (record.id, record.status, line.decode().rstrip(), *place)
            for (record, line), place in zip(by_id.values(), places, strict=True)
        )
        insert(Entry, ("id", "status", "record_json", *Place._fields), entries)
        roll_up(records, places)


def roll_up(records: list[Record], places: list[Place]) -> None:
    rollups.add_totals(
        (record.at, place, measures_of(record)) for record, place in zip(records, places, strict=True)
    )
    rollups.add_model_days(records)
    rollups.add_observations(records)


def roll_up_if_missing() -> None:
    """After a migration that could not carry the totals over."""
    if Total.objects.exists() or not Entry.objects.exists():
        return
    with transaction.atomic():
        last = ""
        while entries := list(Entry.objects.filter(id__gt=last).order_by("id")[:BATCH]):
            roll_up([skim(entry.record_json) for entry in entries], [entry.place for entry in entries])
            last = entries[-1].id
