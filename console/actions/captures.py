"""Capture of an agent's calls. The change log says how many calls went, and never holds their text."""

import json

from django.core.exceptions import ValidationError

from benchmark.models import Task
from benchmark.runs.workspace import Shape
from benchmark.tasks.spec import TaskSpec
from console.accounts import changes
from console.actions import tasks
from console.actions.routing import current_snapshot
from models_registry.adapters.answer import as_object
from models_registry.adapters.base import Document
from models_registry.models import Revision
from routing.capture import erasing
from routing.capture.call import Content
from routing.execution.chat import Chat
from routing.models import Capture, CapturedCall
from routing.scoring.policy import combine
from routing.scoring.snapshot import Policy

LONGEST_EXACT_ANSWER = 80


def save(actor: str, capture: Capture, version: str | None = None) -> None:
    """A lower count or a shorter retention holds at once."""
    with changes.writing():
        capture.since_revision = locked(capture).since_revision if capture.pk else Revision.current()
        changes.save(actor, capture, version)
        log_erasure(actor, capture, erasing.trim(capture))


def clear(actor: str, capture: Capture) -> None:
    with changes.writing():
        Capture.objects.filter(pk=capture.pk).update(since_revision=Revision.current())
        log_erasure(actor, capture, erasing.erase(capture.calls.all()))


def remove(actor: str, capture: Capture) -> None:
    with changes.writing():
        clear(actor, capture)
        changes.delete(actor, capture)


def erase_conversation(actor: str, call: CapturedCall) -> None:
    """All of it, because its later calls repeat the earlier ones."""
    with changes.writing():
        capture = locked(call.capture)
        capture.erased.get_or_create(conversation=call.conversation)
        log_erasure(actor, capture, erasing.erase(capture.calls.filter(conversation=call.conversation)))


def locked(capture: Capture) -> Capture:
    if stored := Capture.objects.select_for_update().filter(pk=capture.pk).first():
        return stored
    raise ValidationError(changes.STALE)


def log_erasure(actor: str, capture: Capture, calls: int) -> None:
    if calls:
        changes.record(actor, "deleted", f"captured calls {capture}", {"count": calls}, {})


def promote(actor: str, call: CapturedCall, spec: TaskSpec) -> Task:
    """A task has no key or env, so a fence that rests on them would not keep it from a provider."""
    chat = Chat.read(spec.body() | {"model": "any"}, 0)
    as_task = Shape(spec.task_class, spec.agent or "", chat.needs, chat.input_tokens, None)
    as_call = Shape(
        call.task_class,
        call.capture.agent,
        chat.needs,
        chat.input_tokens,
        None,
        call.key,
        call.env,
        call.requested,
    )
    policies = current_snapshot().policies
    before, after = (combine(policies, shape.request()) for shape in (as_call, as_task))
    lost = [name for name in before.names if name not in after.names]
    if fences := [each.names[0] for each in policies if each.names[0] in lost and is_fence(each)]:
        raise ValidationError(
            f"The policy “{fences[0]}” limits where this call may go, and would not hold for the task. "
            f"Make it a policy about the agent {call.capture.agent}, and keep the task's agent and class."
        )
    return tasks.save_task(actor, spec, None)


def is_fence(policy: Policy) -> bool:
    return bool(
        policy.allow_providers is not None or policy.deny_providers or policy.force_model or policy.block
    )


def task_name(call: CapturedCall) -> str:
    return f"call-{call.decision}"


def task_cells(call: CapturedCall, content: Content) -> dict[str, str]:
    """The call as a row of a tasks sheet, with the check that its recorded answer suggests."""
    kind, expected = suggested_check(content.answer)
    return {
        "id": task_name(call),
        "task_class": call.task_class,
        "agent": call.capture.agent,
        "request": json.dumps(content.request, ensure_ascii=False, indent=2),
        "check": kind,
        "expected": expected,
    }


def suggested_check(answer: Document) -> tuple[str, str]:
    if calls := [call["function"] for call in answer.get("tool_calls") or ()]:
        expected = [{"name": call["name"], "arguments": as_object(call["arguments"])} for call in calls]
        return "tool_call", json.dumps(expected, ensure_ascii=False)
    text = (answer.get("content") or "").strip()
    if text.startswith("{") and "invalid_json" not in as_object(text):
        return "json", text
    if len(text) <= LONGEST_EXACT_ANSWER:
        return "exact", text
    return "rubric", f"It agrees in substance with this answer, and leaves out nothing important:\n\n{text}"
