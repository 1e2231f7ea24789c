"""Stores the records that a gateway delivers: all of an upload or none, and each one once."""

import re
import time

from django.db import DataError, transaction
from django.db.models import F

from console.fleet.models import DetachedGateway, Receipt
from routing.ledger import queries
from routing.ledger.load import load
from routing.ledger.models import DAY
from routing.ledger.reading import Line
from routing.ledger.record import ID_PATTERN, Record, read

MOST_COST = 10**18  # a million dollars, and near the most that a total can hold


class Unacceptable(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def store(gateway: DetachedGateway, file: str, first: int, body: bytes) -> list[Record]:
    """`first` is the number, in its file, of the first record. It gives those that were new."""
    lines = parse(body)
    try:
        with transaction.atomic():
            receipt, _ = Receipt.objects.select_for_update().get_or_create(file=file)
            if first > receipt.stored:
                raise Unacceptable(409, f"The console has only {receipt.stored} of the records before these.")
            fresh = {line[0].id: line for line in lines[receipt.stored - first :]}
            for known in queries.stored_among(list(fresh)):
                del fresh[known]
            load(list(fresh.values()))
            receipt.stored = max(receipt.stored, first + len(lines))
            receipt.save()
            DetachedGateway.objects.filter(pk=gateway.pk).update(delivered=F("delivered") + len(fresh))
    except ArithmeticError, ValueError, DataError:
        raise Unacceptable(400, "A record has a value that the ledger cannot hold.") from None
    return [record for record, _ in fresh.values()]


def parse(body: bytes) -> list[Line]:
    if not body.endswith(b"\n"):
        raise Unacceptable(400, "Send one record a line, each with its line's end.")
    lines = []
    for number, line in enumerate(body[:-1].split(b"\n"), 1):
        try:
            lines.append((checked(read(line)), line))
        except (ValueError, RecursionError) as error:
            raise Unacceptable(400, f"Line {number} is not a record that can be stored: {error}.") from None
    return lines


def checked(record: Record) -> Record:
    if not re.fullmatch(ID_PATTERN, record.id):
        raise ValueError("its ID is malformed")
    if not 0 < record.at < time.time() + DAY:
        raise ValueError("its time is far from the console's, so check both clocks")
    if not all(0 <= attempt.cost <= MOST_COST for attempt in record.attempts + record.errands):
        raise ValueError("its cost is out of range")
    return record
