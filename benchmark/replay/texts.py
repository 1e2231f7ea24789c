"""What was said in a step. It is as sensitive as its captured call, and is stored and lost with it."""

import json

import msgspec
from django.db.models import Q, QuerySet
from msgspec import Struct

from benchmark.grading.answers import Answer
from benchmark.models import Step, StepText
from models_registry.credentials import seal, unseal
from routing.capture.store import calls_of


class Said(Struct):
    answer: Answer
    recorded: Answer
    explanation: str = ""

    def __repr__(self) -> str:
        return "<Said>"

    def sealed_for(self, step: Step) -> StepText:
        document = json.dumps(msgspec.to_builtins(self))  # msgspec would refuse half of a character
        return StepText(step=step, call_id=step.call_id, task_id=step.task_id, sealed=seal(document))


def readable(agent: str) -> QuerySet[StepText]:
    """A call that is past its retention counts as gone, though the sweep may not have reached it."""
    return StepText.objects.filter(Q(call=None) | Q(call__in=calls_of(agent).order_by().values("pk")))


def said_in(step: Step, agent: str) -> Said | None:
    text = readable(agent).filter(step=step).first()
    document = unseal(text.sealed) if text else None
    return msgspec.convert(json.loads(document), Said) if document else None
