"""A task laid out for a person to read."""

import json
from typing import Any, NamedTuple

from benchmark.grading.checks import parts
from benchmark.models import Task
from benchmark.tasks.spec import check_document


class Shown(NamedTuple):
    prompt: list[tuple[str, str]]  # each part under its heading
    checks: list[tuple[str, str]]


def shown(task: Task) -> Shown:
    checks = []
    for document in map(check_document, parts(task.spec.check)):
        checks.append((document.pop("kind").replace("_", " "), plain(document.pop("expected"))))
        checks += [(name.replace("_", " "), plain(value)) for name, value in document.items()]
    return Shown(passages(task.spec.body()), checks)


def passages(body: dict[str, Any]) -> list[tuple[str, str]]:
    said = [(message["role"], message_text(message)) for message in body["messages"]]
    return said + [(name, plain(value)) for name, value in body.items() if name != "messages"]


def message_text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "\n".join(part.get("text") or f"[{part['type']}]" for part in content)
    return "\n".join([content, *map(plain, message.get("tool_calls") or ())]).strip()


def plain(value: Any) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) < 100 else json.dumps(value, ensure_ascii=False, indent=2)
