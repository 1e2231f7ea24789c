"""Stores records with their roll-ups in one transaction. Storing a record again changes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from operator import add

from django.db import connection, transaction

from routing.ledger.models import DIMENSIONS, MEASURES, DailyTotal, Entry
from routing.ledger.record import Record
from routing.scoring.decision import key_of, provider_of

Line = tuple[Record, bytes]


def load(lines: Sequence[Line]) -> None:
    by_id = {record.id: (record, line) for record, line in lines}
    if not by_id:
        return
    with transaction.atomic():
        for stored in Entry.objects.filter(id__in=list(by_id)).values_list("id", flat=True):
            del by_id[stored]
        entries = []
        totals: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0] * len(MEASURES))
        for record, line in by_id.values():
            place = dimensions(record)
            entries.append((record.id, record.status, line.decode().rstrip(), *place))
            group = (datetime.fromtimestamp(record.at, UTC).date().isoformat(), *place)
            totals[group] = list(map(add, totals[group], measures(record)))

        # Plain SQL, because `bulk_create` is several times slower than a busy gateway.
        table = DailyTotal._meta.db_table
        sums = ", ".join(f'"{name}" = {table}."{name}" + excluded."{name}"' for name in MEASURES)
        with connection.cursor() as cursor:
            cursor.executemany(
                insert(Entry._meta.db_table, "id", "status", "record_json", *DIMENSIONS), entries
            )
            cursor.executemany(
                f"{insert(table, 'day', *DIMENSIONS, *MEASURES)} "
                f"ON CONFLICT ({quoted('day', *DIMENSIONS)}) DO UPDATE SET {sums}",
                [(*group, *values) for group, values in totals.items()],
            )


def dimensions(record: Record) -> tuple[str, ...]:
    decision, request = record.decision, record.request
    model = record.attempts[-1].model if record.attempts else ""
    return (
        decision.task_class or "",
        decision.named or "",
        key_of(model),
        provider_of(model),
        request.key,
        request.agent or "",
        decision.mode,
        decision.reason,
    )


def measures(record: Record) -> tuple[int, ...]:
    status = record.status
    failed, refused = status in ("failed", "aborted"), status == "refused"
    return 1, record.routed, record.changed, failed, refused, record.cost, record.saving or 0


def insert(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({quoted(*columns)}) VALUES ({', '.join(['%s'] * len(columns))})"


def quoted(*columns: str) -> str:
    return ", ".join(f'"{column}"' for column in columns)
