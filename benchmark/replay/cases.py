"""An agent's work as a replay takes it: its captured calls and its golden set, by conversation."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from benchmark.models import Task
from benchmark.runs.limits import UNSTATED_LIMIT
from benchmark.runs.order import Order
from benchmark.runs.replies import Reply, answer_in
from benchmark.runs.workspace import Shape
from benchmark.tasks.spec import LIMITS, SENT
from models_registry.adapters.base import ChatBody
from models_registry.adapters.openai_answers import Message
from routing.capture.store import calls_of
from routing.execution.chat import Chat
from routing.models import CapturedCall

ROWS_AT_A_TIME = 50


@dataclass(repr=False)
class Case:
    """A captured call, a golden task, or a call with the task that has its messages. It holds their text."""

    agent: str
    call: CapturedCall | None
    task: Task | None = None

    @cached_property
    def body(self) -> ChatBody:
        """The history holds the recorded tool results, so each step is asked just as it first was."""
        if self.call and self.call.content:
            return {name: value for name, value in self.call.content.request.items() if name in SENT}
        return self.task.spec.body() if self.task else {}

    @property
    def served_by(self) -> str:
        return self.call.model if self.call else ""

    @property
    def captured(self) -> Reply | None:
        if not ((call := self.call) and call.content):
            return None
        answer = answer_in(msgspec.convert(call.content.answer, Message))
        return Reply(answer, call.usage, call.cost, call.latency_ms or 0, None)

    @property
    def firm_limit(self) -> int | None:
        if self.call and self.call.content:
            return next(filter(None, map(self.call.content.request.get, LIMITS)), None)
        return self.task.output_limit if self.task else None

    @property
    def answer_tokens(self) -> int:
        return self.call.usage.output if self.call else self.task.answer_tokens if self.task else 0

    def shape_of(self, body: ChatBody, output_limit: int | None) -> Shape:
        """Whoever is sent this case is held to the fences that its call was."""
        chat, call = Chat.read(body | {"model": "any"}, 0), self.call
        task_class = call.task_class if call else self.task.task_class if self.task else ""
        caller = (call.key, call.env, call.requested) if call else ()
        return Shape(task_class, self.agent, chat.needs, chat.input_tokens, output_limit, *caller)

    @cached_property
    def shape(self) -> Shape:
        room = 2 * self.answer_tokens
        return self.shape_of(self.body, self.firm_limit or (room if room > UNSTATED_LIMIT else None))

    @property
    def problem(self) -> str:
        """Why no model may be given it."""
        if not self.body.get("messages"):
            return "it cannot be read with this encryption key"
        tools = self.body.get("tools") or ()
        if not all(isinstance(tool, dict) and tool.get("type", "function") == "function" for tool in tools):
            return "it offers a tool that is not a function, which a provider might execute"
        return ""


class Item(NamedTuple):
    """A case without its text."""

    call: int | None
    task: int | None
    served_by: str
    shape: Shape
    answer_tokens: int
    settled_by_its_check: bool
    served_at: datetime | None
    left_out: bool

    @classmethod
    def of(cls, case: Case) -> Item:
        call, task = case.call, case.task
        pks = (call.pk if call else None, task.pk if task else None)
        settled = task is not None and not task.judged
        return cls(
            *pks,
            case.served_by,
            case.shape,
            case.answer_tokens,
            settled,
            call.at if call else None,
            bool(case.problem),
        )


@dataclass
class Work:
    conversations: dict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))
    left_out: Counter[str] = field(default_factory=Counter)  # by the reason

    def add(self, conversation: str, case: Case) -> None:
        """One that can be read is a step even if it is left out, so that the verdict allows for it."""
        if problem := case.problem:
            self.left_out[problem] += 1
        if case.body.get("messages"):
            self.conversations[conversation].append(Item.of(case))

    @property
    def items(self) -> list[Item]:
        return [*items for items in self.conversations.values()]


def needs_stand_in(served_by: str, order: Order) -> bool:
    """Whether the recorded model must be asked: no answer was captured, or a candidate gave it."""
    return not served_by or (served_by in order.models and served_by != order.recorded)


def work_of(agent: str, limit: int | None) -> Work:
    """With a limit it takes the same conversations every time, so that trying again draws no luckier set."""
    work, golden = Work(), golden_set(agent)
    known: dict[str, str] = {}  # the conversation that each history belongs to
    calls = calls_of(agent)
    if limit:
        names = calls.order_by("conversation").values("conversation").distinct()[:limit]
        calls = calls.filter(conversation__in=names)
    for call in calls.iterator(ROWS_AT_A_TIME):
        case = Case(agent, call)
        if golden and not case.problem:
            history = histories(case.body)[-1]
            known[history] = call.conversation
            case.task = golden[history].pop() if golden.get(history) else None
        work.add(call.conversation, case)
    alone = [*tasks for tasks in golden.values()]
    for task in sorted(alone, key=lambda task: (len(task.spec.body()["messages"]), task.fingerprint)):
        earlier = histories(task.spec.body())
        conversation = next(filter(None, map(known.get, earlier)), earlier[-1])
        if conversation in work.conversations or len(work.conversations) != limit:
            known[earlier[-1]] = conversation
            work.add(conversation, Case(agent, None, task))
    return work


def golden_set(agent: str) -> dict[str, list[Task]]:
    """By the digest of their messages. Repeats are left out."""
    tasks = {task.fingerprint: task for task in Task.golden(agent)}
    golden = defaultdict(list)
    for task in tasks.values():
        golden[histories(task.spec.body())[-1]].append(task)
    return golden


def histories(body: ChatBody) -> list[str]:
    """A digest of the messages as they stood before each of the assistant's turns, and as they end."""
    digest, found = hashlib.sha256(), []
    for message in body["messages"]:
        if message.get("role") == "assistant":
            found.append(digest.hexdigest())
        digest.update(msgspec.json.encode(message, order="sorted"))
    return [*found, digest.hexdigest()]
