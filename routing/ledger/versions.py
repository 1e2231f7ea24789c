"""Notes the versions that providers named in their answers."""

from collections.abc import Iterable
from datetime import UTC, datetime

from models_registry.models import Version
from routing.ledger.record import Record


def note_versions(records: Iterable[Record]) -> None:
    first_seen: dict[tuple[str, str], float] = {}
    for record in records:
        for attempt in record.attempts:
            if attempt.version:
                first_seen.setdefault((attempt.model, attempt.version), record.at)
    Version.note(
        [
            Version(model=model, name=name, first_seen=datetime.fromtimestamp(at, UTC))
            for (model, name), at in first_seen.items()
        ]
    )
