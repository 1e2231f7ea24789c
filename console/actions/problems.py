"""Reads documents that users wrote, and says where they are wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

MAX_FILE_BYTES = 32 * 2**20
MOST_SHOWN = 5
PLAINER = {"extra_forbidden": "There is no such field", "missing": "This is required"}


@contextmanager
def at(prefix: str = "") -> Iterator[None]:
    """Turns whatever is invalid in the block into one `ValidationError`, keyed by places under `prefix`."""
    try:
        yield
    except pydantic.ValidationError as error:
        found = {
            place(prefix, *each["loc"]): PLAINER.get(each["type"], each["msg"].removeprefix("Value error, "))
            + "."
            for each in error.errors()
        }
        raise ValidationError(found) from None
    except ValueError as error:
        raise ValidationError({place(prefix): str(error)}) from None
    except ValidationError as error:
        raise ValidationError({place(prefix, name): said for name, said in by_place(error).items()}) from None


def place(*steps: str | int) -> str:
    """For example `models[2].context`. Entries count from 1."""
    parts = (
        f"[{step + 1}]" if isinstance(step, int) else f".{step}"
        for step in steps
        if step not in ("", "[key]")
    )
    return "".join(parts).replace(f".{NON_FIELD_ERRORS}", "").removeprefix(".") or NON_FIELD_ERRORS


def by_place(error: ValidationError) -> dict[str, list[str]]:
    return error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}


def one_line(error: ValidationError) -> str:
    problems = [
        " ".join(said) if where == NON_FIELD_ERRORS else f"{where}: {' '.join(said)}"
        for where, said in by_place(error).items()
    ]
    more = f" And {len(problems) - MOST_SHOWN} more." if len(problems) > MOST_SHOWN else ""
    return " ".join(" ".join(problems[:MOST_SHOWN]).split()) + more


def within_limit(raw: bytes) -> bytes:
    if len(raw) > MAX_FILE_BYTES:
        raise ValidationError(f"The file is larger than {MAX_FILE_BYTES >> 20} MiB.")
    return raw
