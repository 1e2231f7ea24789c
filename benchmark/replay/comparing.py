"""Compares a candidate's answer with the recorded one, as far as that can be done without a judge."""

import json
from typing import NamedTuple

import msgspec

from benchmark.grading.answers import Answer, Call, tidy
from benchmark.grading.checks import Check, rubric_of
from benchmark.grading.grader import grade
from benchmark.models import Step
from benchmark.replay.verdict import LOSS, TIE
from models_registry.adapters.base import ChatBody
from models_registry.adapters.openai_answers import Choice, Message
from routing.execution.flaws import NOT_JSON, flaw_of, parsed
from routing.ledger.record import FLAWS

Scorer = Step.Scorer


class Score(NamedTuple):
    outcome: int
    scorer: Scorer
    explanation: str


def compare(
    request: ChatBody,
    recorded: Answer,
    answer: Answer,
    golden: Check | None,
    checks: Check | None,
    has_judge: bool,
) -> Score | None:
    """None if it is for the judge. The first scorer that finds a fault in either answer settles it."""
    scorer = Scorer.TOOLS if recorded.calls or answer.calls else Scorer.COMPARISON
    if golden and (score := by_faults(Scorer.GOLDEN, failure(golden, recorded), failure(golden, answer))):
        return score
    # The agent's checks are about what it says, so they cannot fault a turn that calls a tool, or favour it.
    if checks and not answer.calls:
        theirs = "" if recorded.calls else failure(checks, recorded)
        if score := by_faults(Scorer.CHECKS, theirs, failure(checks, answer)):
            return score
    if golden and not (rubric_of(golden) or (checks and rubric_of(checks))):
        return Score(TIE, Scorer.GOLDEN, "Both pass.")
    if score := by_faults(scorer, flaw(request, recorded), flaw(request, answer)):
        return score
    if essence(recorded) == essence(answer):
        return Score(TIE, scorer, "They are the same.")
    if has_judge:
        return None
    if checks and scorer != Scorer.TOOLS:
        return Score(TIE, Scorer.CHECKS, "Both pass.")
    return Score(LOSS, scorer, "It differs from the recorded answer, and there is no judge to weigh that.")


def by_faults(scorer: Scorer, recorded: str, candidate: str) -> Score | None:
    faults = {"The candidate": candidate, "The recorded answer": recorded}
    said = " ".join(f"{whose} fails. {fault}" for whose, fault in faults.items() if fault)
    return Score(bool(recorded) - bool(candidate), scorer, said) if said else None


def failure(check: Check, answer: Answer) -> str:
    passed, explanation = grade(check, answer)
    return "" if passed else explanation


def flaw(request: ChatBody, answer: Answer) -> str:
    """What the gateway would escalate for."""
    calls = [{"function": {"name": call.name, "arguments": call.arguments}} for call in answer.calls]
    message = msgspec.convert({"content": answer.said, "tool_calls": calls}, Message)
    found = flaw_of(Choice(message=message), request)
    return f"It {FLAWS[found]}." if found else ""


def essence(answer: Answer) -> str | list[tuple[str, str]]:
    """Tool calls count in any order, and the remarks beside them do not."""
    return sorted(map(canonical, answer.calls)) if answer.calls else same_json(answer.said)


def canonical(call: Call) -> tuple[str, str]:
    return call.name, same_json(call.arguments or "{}")


def same_json(text: str) -> str:
    value = parsed(text)
    return tidy(text) if value is NOT_JSON else json.dumps(value, sort_keys=True)
