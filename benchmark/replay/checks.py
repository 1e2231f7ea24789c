"""An agent's own checks, which every answer in words must pass. They are written as a task's check is."""

from typing import Any

from django.core.exceptions import ValidationError
from pydantic import TypeAdapter

from benchmark.grading.checks import Check, ToolCall, parts
from benchmark.models import Replay
from benchmark.tasks import documents
from benchmark.tasks.problems import Invalid
from benchmark.tasks.spec import check_document
from models_registry.files.syntax import NotJson, json_in

Document = dict[str, Any]
STORED: TypeAdapter[Check | None] = TypeAdapter(Check | None)


def from_text(text: str, rubric: str = "") -> Document | None:
    """From JSON: one check or a list of them. Raises `ValidationError`."""
    try:
        given = json_in(text) if text.strip() else []
        entries = given if isinstance(given, list) else [given]
        entries += [{"kind": "rubric", "expected": rubric}] if rubric.strip() else []
        checks = [*parts(checked(entry)) for entry in entries]
        if any(isinstance(check, ToolCall) for check in checks):
            raise ValidationError({"checks": "Tool calls are compared with the recorded ones, not checked."})
        whole = {"kind": "all", "expected": list(map(check_document, checks))}
        return check_document(checked(whole)) if checks else None
    except (NotJson, Invalid) as error:
        raise ValidationError({"checks": str(error)}) from None


def checked(check: Any) -> Check:
    """It is read as part of a task, for the same leniency and the same messages."""
    request = {"messages": [{"role": "user", "content": "."}], "tools": [{"type": "function"}]}
    return documents.task_from({"task_class": "any", "request": request, "check": check}, {}).check


def last_used(agent: str) -> Document | None:
    return Replay.objects.filter(agent=agent).values_list("checks", flat=True).first()


def load(document: Document | None) -> Check | None:
    return STORED.validate_python(document)
