"""Tasks in the database. Call what writes inside a transaction."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from benchmark import suite
from benchmark.grading import checks
from benchmark.models import Attempt, Task, TaskSet
from benchmark.results.tally import tallies
from benchmark.tasks.spec import TaskSpec
from models_registry.models import Score
from routing.execution.chat import Chat
from routing.ledger import sql
from routing.scoring.tokens import text_tokens

OVERTAKEN = "Someone else changed these tasks meanwhile, so nothing was saved. Reload to see their change."
BATCH = 500
ENCODER = json.JSONEncoder(ensure_ascii=False)
EXCERPT_CHARACTERS = 160
OPEN_ANSWER_TOKENS = 250
WRAPPING_TOKENS = 20
COLUMNS = [each.name for each in Task._meta.fields if each.name not in ("id", "created_at")]
OPEN_CHECKS = (checks.Contains, checks.Regex, checks.JsonSchema, checks.Code, checks.Rubric, checks.All)


@dataclass
class Difference:
    """What saving some own tasks would change."""

    rows: list[Task] = field(default_factory=list)  # the new and the changed
    replaced: dict[int, str] = field(default_factory=dict)  # the old versions' keys, to their classes
    unchanged: int = 0


def row_for(spec: TaskSpec, task_set: str = TaskSet.OWN) -> Task:
    body = spec.body()
    chat = Chat.read(body | {"model": "any"}, len(msgspec.json.encode(body)))
    closed = not isinstance(spec.check, OPEN_CHECKS)
    answer_tokens = WRAPPING_TOKENS + text_tokens(str(spec.check.expected)) if closed else OPEN_ANSWER_TOKENS
    return Task(
        task_set=str(task_set),
        task_class=spec.task_class,
        name=spec.id,
        suite_version=suite.VERSION if task_set == TaskSet.STANDARD else "",
        fingerprint=spec.fingerprint(),
        agent=spec.agent,
        check_kind=spec.check.kind,
        excerpt=excerpt(spec),
        needs=" ".join(sorted(chat.needs)),
        size=chat.size,
        attachments=chat.attachments,
        input_tokens=chat.input_tokens,
        answer_tokens=min(answer_tokens, spec.output_limit() or answer_tokens),
        output_limit=spec.output_limit(),
        judged=bool(checks.rubric_of(spec.check)),
        document=document_of(spec),
    )


def document_of(spec: TaskSpec) -> str:
    return ENCODER.encode(spec.document())


def excerpt(spec: TaskSpec) -> str:
    """Tasks often share their instruction, so some of the material is shown too."""
    if spec.material:
        return f"{spec.instruction[: EXCERPT_CHARACTERS // 3]} · {spec.material}"[:EXCERPT_CHARACTERS]
    words = spec.instruction or spec.body()["messages"][-1].get("content")
    return words[:EXCERPT_CHARACTERS] if isinstance(words, str) else ""


def compare(specs: list[TaskSpec]) -> Difference:
    """A task that names no agent keeps the one it has, so that importing a file again lifts no fence."""
    stored = Task.of(TaskSet.OWN).filter(task_class__in={spec.task_class for spec in specs})
    rows = stored.values_list("task_class", "name", "pk", "agent", "document")
    known = {(task_class, name): (pk, agent, document) for task_class, name, pk, agent, document in rows}
    difference = Difference()
    for spec in specs:
        pk, agent, document = known.get((spec.task_class, spec.id), (None, "", ""))
        if agent and not spec.agent:
            spec = spec.model_copy(update={"agent": agent})
        if pk and document_of(spec) == document:
            difference.unchanged += 1
            continue
        difference.rows.append(row_for(spec))
        if pk:
            difference.replaced[pk] = spec.task_class
    return difference


def save(difference: Difference) -> None:
    with outdating_scores(set(difference.replaced.values())):
        current = Task.objects.filter(current=True)
        retired = sum(
            current.filter(pk__in=keys).update(current=False) for keys in batches(difference.replaced)
        )
        if retired < len(difference.replaced):
            raise ValidationError(OVERTAKEN)
        try:
            insert(difference.rows)
        except IntegrityError:
            raise ValidationError(OVERTAKEN) from None


def insert(rows: list[Task]) -> None:
    """`bulk_create` would take as long as all the rest of an import. The rows do not learn their keys."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    values = attrgetter(*COLUMNS)
    sql.insert(Task, ("created_at", *COLUMNS), ((now, *values(row)) for row in rows))


def remove(task_class: str, name: str | None = None) -> None:
    """One own task or all of a class, with every version and the answers that they got."""
    versions = Task.objects.filter(task_set=TaskSet.OWN, task_class=task_class)
    if name is not None:
        versions = versions.filter(name=name)
    with outdating_scores({task_class}):
        Attempt.objects.filter(task__in=versions).update(task=None, answer_json="", explanation="")
        versions.only("pk").delete()


@contextmanager
def outdating_scores(task_classes: set[str]) -> Iterator[None]:
    """A score is outdated if the block takes away a result that it rests on."""
    before = {task_class: tallies(TaskSet.OWN, task_class) for task_class in task_classes}
    yield
    for task_class, earlier in before.items():
        now = tallies(TaskSet.OWN, task_class)
        shaken = [family for family, tally in earlier.items() if not tally.attempts <= now[family].attempts]
        scores = Score.objects.filter(source=TaskSet.OWN, task_class=task_class, family__in=shaken, run__gt=0)
        scores.filter(hold=Score.Hold.UNCONFIRMED).delete()
        scores.update(hold=Score.Hold.OUTDATED)


def listed(task_set: str, task_class: str | None = None) -> QuerySet[Task]:
    if task_set == TaskSet.STANDARD:
        install_suite(name for name in suite.CLASSES if not task_class or name == task_class)
    tasks = Task.of(task_set).order_by("task_class", "name")
    return tasks.filter(task_class=task_class) if task_class else tasks


def documents_of(tasks: QuerySet[Task]) -> Iterator[str]:
    return tasks.values_list("document", flat=True).iterator()


def install_suite(task_classes: Iterable[str]) -> None:
    """Generates the classes that the database does not hold in their present version."""
    for task_class in task_classes:
        stored = Task.of(TaskSet.STANDARD).filter(task_class=task_class)
        if stored.filter(suite_version=suite.VERSION).exists():
            continue
        rows = [row_for(spec, TaskSet.STANDARD) for spec, _ in suite.examples(task_class)]
        with transaction.atomic():
            stored.exclude(suite_version=suite.VERSION).update(current=False)
            Task.objects.bulk_create(rows, BATCH, ignore_conflicts=True)  # another process may be first


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """A query takes only so many values."""
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch
