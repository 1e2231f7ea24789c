"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from console.api.documents import Document
from models_registry.spreadsheet import guarded

CHUNK = 2**16  # each chunk crosses to the event loop, which is too slow to do for each row


def as_csv(name: str, columns: Iterable[str], rows: Iterable[Document]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks(tuple(columns), rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.csv")},
    )


def chunks(columns: Sequence[str], rows: Iterable[Document]) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in rows:
        writer.writerow([None if (value := row[column]) is None else cell(value) for column in columns])
        if text.tell() >= CHUNK:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return cell(", ".join(value)) if isinstance(value, list) else value
