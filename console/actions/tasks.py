"""Your own tasks. The change log says which ones changed, and never holds their text."""

from collections import Counter
from dataclasses import dataclass

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from benchmark.models import Task, TaskSet
from benchmark.tasks import files, sheet, store
from benchmark.tasks.spec import TaskSpec
from console.accounts import changes
from models_registry.models import Score
from models_registry.words import MOST_NAMED, counted, some
from routing.models import RoutingSettings
from routing.scoring.bound import more_tasks_needed
from routing.scoring.evidence import LEAST_REFERENCE_TASKS, SHARE_OF_REFERENCE
from routing.scoring.sentences import percent

SHOWN = 5


@dataclass
class Preview:
    reading: files.Reading
    difference: store.Difference
    classes: dict[str, str]  # how each would stand

    @property
    def first(self) -> list[dict[str, str]]:
        return [sheet.cells_of(spec) for spec in self.reading.tasks[:SHOWN]]

    @property
    def summary(self) -> str:
        changed = len(self.difference.replaced)
        new = len(self.difference.rows) - changed
        tasks = counted(len(self.reading.tasks), "task")
        return f"{tasks}: {new:,} new, {changed:,} changed and {self.difference.unchanged:,} unchanged"


def preview(raw: bytes, task_class: str = "", agent: str = "") -> Preview:
    reading = files.read(raw, task_class, agent)
    if reading.problems:
        return Preview(reading, store.Difference(), {})
    if unsent := {*spec.unsent() for spec in reading.tasks}:
        reading.notes.append(f"These fields of a request are never sent: {some(sorted(unsent))}.")
    difference = store.compare(reading.tasks)
    classes = sorted({spec.task_class for spec in reading.tasks})
    stored = (
        Task.of(TaskSet.OWN).filter(task_class__in=classes).values_list("task_class", "name", "fingerprint")
    )
    after = {(name, task): fingerprint for name, task, fingerprint in stored}
    after |= {(row.task_class, row.name): row.fingerprint for row in difference.rows}
    distinct = Counter(name for name, _ in {(name, fingerprint) for (name, _), fingerprint in after.items()})
    if repeats := len(after) - distinct.total():
        reading.notes.append(
            f"Tasks that ask and grade alike count once, so {repeats:,} will add no evidence."
        )
    return Preview(reading, difference, {name: sufficiency(name, distinct[name]) for name in classes})


def sufficiency(task_class: str, tasks: int) -> str:
    """How many tasks a class has, beside how many its bar needs."""
    options = RoutingSettings.load().options
    of_class = options.classes.get(task_class)
    bar = of_class.bar if of_class and of_class.bar is not None else options.default_bar
    has = f"{counted(tasks, 'task')}."
    if bar is None:
        return (
            f"{has} No bar is set, so it needs {LEAST_REFERENCE_TASKS} to derive one "
            f"({percent(SHARE_OF_REFERENCE)} of the baseline's quality), and often more for a proof."
        )
    if bar == 1 and options.confidence:
        return f"{has} No number of tasks can prove its bar of 100%."
    least = more_tasks_needed(1, 0, bar, options.confidence) if options.confidence else None
    if least is None:
        return f"{has} With its present bar and confidence, any number will do."
    good = (1 + bar) / 2
    usual = more_tasks_needed(good, 0, bar, options.confidence) or least
    advice = f" Add at least {least - tasks:,}." if tasks < least else ""
    return (
        f"{has} Its {percent(bar)} bar needs {least:,} for a model that passes them all, "
        f"and about {usual:,} for one that passes {percent(good)}.{advice}"
    )


def import_tasks(actor: str, seen: Preview) -> None:
    """All or none. The file was read beforehand, so that other writers wait only for the storing."""
    if problems := seen.reading.problems:
        raise ValidationError({problem.place or NON_FIELD_ERRORS: problem.message for problem in problems})
    with changes.writing():
        store.save(seen.difference)
        changed = [str(row) for row in seen.difference.rows[: MOST_NAMED + 1]]
        after = {"tasks": some(changed), "count": seen.summary} if changed else {}
        changes.record(actor, "imported", "tasks", {}, after)


def save_task(actor: str, spec: TaskSpec, old: Task | None) -> Task:
    row = store.row_for(spec)
    with changes.writing():
        others = Task.of(TaskSet.OWN).exclude(pk=old.pk) if old else Task.of(TaskSet.OWN)
        if old and not old.current:
            raise ValidationError(changes.STALE)
        if others.filter(task_class=row.task_class, name=row.name).exists():
            raise ValidationError({"id": "Another task in this class has this ID."})
        if old and old.document == row.document:
            return old
        store.save(store.Difference([row], {old.pk: old.task_class} if old else {}))
        if old:  # its earlier versions follow a new name, so that removing it takes them too
            versions = Task.objects.filter(task_set=TaskSet.OWN, task_class=old.task_class, name=old.name)
            versions.update(task_class=row.task_class, name=row.name)
        changes.record(actor, "changed" if old else "added", f"task {row}", state(old), state(row))
        return Task.of(TaskSet.OWN).get(task_class=row.task_class, name=row.name)


def state(task: Task | None) -> changes.State:
    return {name: getattr(task, name) for name in ("agent", "check_kind", "fingerprint")} if task else {}


def remove_tasks(actor: str, task_class: str, name: str | None = None) -> int:
    """One task, or with no name the whole class."""
    tasks = Task.of(TaskSet.OWN).filter(task_class=task_class)
    with changes.writing():
        count = (tasks if name is None else tasks.filter(name=name)).count()
        if not count:
            raise ValidationError("You have no such task.")
        subject = f"tasks of {task_class}" if name is None else f"task {task_class}/{name}"
        changes.record(actor, "removed", subject, {"count": count}, {})
        store.remove(task_class, name)
    return count


def discard_own_scores(actor: str, task_class: str) -> None:
    """Lets the suite's scores count again in a class that has no tasks of your own."""
    with changes.writing():
        if Task.of(TaskSet.OWN).filter(task_class=task_class).exists():
            raise ValidationError(
                "The class still has tasks of your own, so a run would bring the scores back."
            )
        removed, _ = Score.objects.filter(source=Score.Source.OWN, task_class=task_class).delete()
        changes.record(actor, "removed", f"own scores in {task_class}", {"count": removed}, {})
