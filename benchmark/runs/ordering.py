"""Completes what an operator asked for into an order. Raises `ValidationError`, keyed by the option."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from benchmark import suite
from benchmark.models import Task, TaskSet
from benchmark.runs.order import MOST_USD, Order, Plan
from benchmark.runs.workspace import Shape, Workspace
from benchmark.tasks.store import install_suite
from models_registry.money import Pico, to_pico
from models_registry.words import some
from routing.ledger.queries import requests_by_class
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS
from routing.scoring.snapshot import Model

USUAL_INPUT_TOKENS = 1000


def order_for(
    cap_usd: Decimal,
    plan: Plan = "prove",
    task_set: str | None = None,
    classes: Sequence[str] = (),
    models: Sequence[str] = (),
    baseline: str | None = None,
    judge: str | None = None,
    limit: int | None = None,
) -> Order:
    cap, workspace = checked_cap(cap_usd), Workspace()
    priced = [model for model in workspace.models.values() if model.prices]
    if not priced:
        raise ValidationError("No model with a price is enabled, so there is nothing to measure.")
    task_set = task_set or usual_task_set()
    classes = checked_classes(task_set, classes)
    chosen = list({name: named(workspace, name, "models") for name in models}.values()) or priced
    given = named(workspace, baseline, "baseline") if baseline else None
    requests = requests_by_class()
    baselines = {name: (given or usual_baseline(workspace, name, requests[name])).id for name in classes}
    judged = Task.of(task_set).filter(task_class__in=classes, judged=True)
    examiner = named(workspace, judge, "judge") if judge else usual_judge(workspace, chosen, judged)
    model_ids = list(dict.fromkeys(model.id for model in chosen))
    return Order(cap, plan, task_set, baselines, model_ids, examiner.id if judged.exists() else None, limit)


def checked_cap(cap_usd: Decimal) -> Pico:
    if not (cap_usd.is_finite() and 0 <= cap_usd <= MOST_USD):
        raise ValidationError({"cap": f"It must be from 0 to {MOST_USD:,} dollars."})
    return to_pico(cap_usd)


def usual_task_set() -> str:
    return TaskSet.OWN.value if Task.of(TaskSet.OWN).exists() else TaskSet.STANDARD.value


def classes_of(task_set: str) -> list[str]:
    if task_set == TaskSet.STANDARD:
        return list(suite.CLASSES)
    return list(Task.of(task_set).order_by("task_class").values_list("task_class", flat=True).distinct())


def checked_classes(task_set: str, asked: Sequence[str]) -> list[str]:
    known = classes_of(task_set)
    if not known:
        raise ValidationError({"task_set": "You have no tasks of your own yet. Import some first."})
    classes = list(dict.fromkeys(name.strip().lower() for name in asked)) or known
    if unknown := [name for name in classes if name not in known]:
        said = f"The {task_set} tasks have no class “{unknown[0]}”. Theirs are {some(known)}."
        raise ValidationError({"classes": said})
    if task_set == TaskSet.STANDARD:
        install_suite(classes)
    return classes


def named(workspace: Workspace, name: str, option: str) -> Model:
    model = workspace.models.get(workspace.snapshot.names.get(name, ""))
    if model is None:
        raise ValidationError({option: f"No enabled model is named “{name}”."})
    if model.prices is None:
        raise ValidationError({option: f"{model.id} has no price, so no cap could hold it."})
    return model


def usual_baseline(workspace: Workspace, task_class: str, requests: Counter[str]) -> Model:
    """The class's most requested model, else the workspace's reference, else the dearest."""
    priced = {name: model for name, model in workspace.models.items() if model.prices}
    preferred = [*(name for name, _ in requests.most_common()), workspace.snapshot.settings.reference_model]
    if found := next((name for name in preferred if name in priced), None):
        return priced[found]
    return max(unfenced(workspace, list(priced.values()), task_class, ""), key=list_price)


def usual_judge(workspace: Workspace, chosen: list[Model], judged: QuerySet[Task]) -> Model:
    """The strongest of the run's own models, so that no other provider sees the tasks unasked."""
    for task_class, agent in judged.values_list("task_class", "agent").distinct():
        chosen = unfenced(workspace, chosen, task_class, agent)
    return strongest(chosen)


def strongest(models: list[Model]) -> Model:
    return max(models, key=lambda model: (model.quality_tier, list_price(model)))


def unfenced(workspace: Workspace, models: list[Model], task_class: str, agent: str) -> list[Model]:
    """All of them if every one is fenced, so that the estimate can say why."""
    shape = Shape(task_class, agent, frozenset(), 1, 1)
    return [model for model in models if not workspace.obstacle(model.id, shape)] or models


def list_price(model: Model) -> Pico:
    return model.prices.cost(USUAL_INPUT_TOKENS, DEFAULT_OUTPUT_TOKENS) if model.prices else 0
