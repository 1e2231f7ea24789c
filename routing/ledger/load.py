"""Stores records with their roll-ups in one transaction. Storing a record again changes nothing."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction

from routing.ledger import rollups
from routing.ledger.measures import Place, marks_of, measures_of, place_of, shifts
from routing.ledger.models import QUARTER_HOUR, Entry, Total
from routing.ledger.reading import Line
from routing.ledger.record import Record, skim
from routing.ledger.sql import insert
from routing.ledger.versions import note_versions

BATCH = 5000


def load(lines: Sequence[Line]) -> None:
    by_id = {record.id: (record, line) for record, line in lines}
    if not by_id:
        return
    with transaction.atomic():
        for stored in Entry.objects.filter(id__in=list(by_id)).values_list("id", flat=True):
            del by_id[stored]
        records = [record for record, _ in by_id.values()]
        texts = (line.decode().rstrip() for _, line in by_id.values())
        rows = ((text, *row) for text, row in zip(texts, roll_up(records), strict=True))
        insert(Entry, ("record_json", "quarter", "marks", "id", "status", *Place._fields), rows)


def roll_up(records: list[Record]) -> list[tuple[Any, ...]]:
    """It gives the columns that each record is searched by."""
    items = [(record.at, place_of(record), measures_of(record)) for record in records]
    shifted = [
        (at, *shift)
        for record, (at, place, _) in zip(records, items, strict=True)
        if record.errands or len(record.attempts) > 1
        for shift in shifts(record, place)
    ]
    rollups.add_totals(items + shifted)
    rollups.add_model_days(records)
    rollups.add_observations(records)
    note_versions(records)
    return [
        (rollups.floored(at, QUARTER_HOUR), marks_of(measures), record.id, record.status, *place)
        for record, (at, place, measures) in zip(records, items, strict=True)
    ]


def roll_up_if_missing() -> None:
    """After a migration that could not carry the totals over."""
    if Total.objects.exists() or not Entry.objects.exists():
        return
    update = f"UPDATE {Entry._meta.db_table} SET quarter = %s, marks = %s WHERE id = %s"
    with transaction.atomic(), connection.cursor() as cursor:
        if Total.objects.exists():  # a writer has just stored its first records
            return
        last = ""
        while entries := list(Entry.objects.filter(id__gt=last).order_by("id")[:BATCH]):
            cursor.executemany(
                update, [row[:3] for row in roll_up([skim(each.record_json) for each in entries])]
            )
            last = entries[-1].id
