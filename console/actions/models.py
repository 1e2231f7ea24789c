import time
from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone

from console.accounts import changes
from console.accounts.models import ApiKey
from models_registry import names
from models_registry.models import Alias, Model
from models_registry.models.model import ENABLED, UNPRICED, notice_date
from routing import snapshot
from routing.ledger import queries
from routing.models import RoutingSettings
from routing.policies.models import Policy
from routing.scoring import decide
from routing.scoring.request import Request


def save_model(actor: str, model: Model, edited: Iterable[str], version: str | None = None) -> None:
    settle(model, edited)
    changes.save(actor, model, version)


def settle(model: Model, edited: Iterable[str]) -> None:
    """Discovery leaves the `edited` fields alone from now on. A blank tier or family is derived again."""
    overrides = {*model.overrides, *edited}.intersection(Model.EDITABLE)
    overrides -= {
        name for name in ("quality_tier", "latency_tier", "family") if getattr(model, name) in (None, "")
    }
    model.overrides = sorted(overrides)
    model.follow_sources()


def reset_model(actor: str, model: Model) -> None:
    """Edits to facts that discovery knows nothing of stay, since there is nothing to go back to."""
    followed = {*model.discovered, "quality_tier", "latency_tier"}
    model.overrides = [name for name in model.overrides if name not in followed]
    save_model(actor, model, ())


def switch_models(actor: str, models: QuerySet[Model], on: bool) -> int:
    """How many changed. A model with no price stays off."""
    models = models.exclude(ENABLED | UNPRICED) if on else models.filter(ENABLED)
    with changes.writing():
        ids = names.ids_of(models)
        models.update(enabled_at=timezone.now() if on else None)
        subject = f"model {ids[0]}" if len(ids) == 1 else f"{len(ids):,} models"
        fields = ["enabled"] if len(ids) == 1 else ids
        action = "enabled" if on else "disabled"
        changes.record(actor, action, subject, dict.fromkeys(fields, not on), dict.fromkeys(fields, on))
    return len(ids)


def remove_model(actor: str, model: Model) -> None:
    with changes.writing():
        refuse_if_aliased([model])
        changes.delete(actor, model)


def refuse_if_aliased(models: Iterable[Model]) -> None:
    if aliases := Alias.objects.filter(model__in=models):
        raise ValidationError(
            f"These aliases still lead to it: {', '.join(map(str, aliases))}. Change them first."
        )


def alias_target(name: str) -> Model | None:
    """None stands for `auto`."""
    model = names.row_named(name)
    if model is None and name != "auto":
        raise ValidationError({"model": f"No model is named “{name}”."})
    return model


def retiring() -> QuerySet[Model]:
    """The enabled models that retire soon or have done so, the most urgent first."""
    rows = Model.objects.filter(ENABLED, retires_on__lte=notice_date())
    return rows.select_related("provider").order_by("retires_on", "key")


@dataclass
class Dependents:
    names: list[str]  # that lead to the model now
    settings: list[str]
    keys: dict[str, str]  # each with how it depends


def dependents(model: Model) -> Dependents:
    routable = names.routable(names.enabled_models())
    own_names = [name for name, target in routable.items() if target == str(model)]
    places = [
        place
        for place, name in RoutingSettings.load().options.model_names()
        if name in own_names and place != "exclude_models"
    ]
    places += [f"the policy {each}" for each in Policy.objects.all() if each.rule.force_model in own_names]
    calls = queries.keys_that_named(str(model))
    keys = {}
    for key in ApiKey.objects.filter(revoked_at=None):
        if key.name in calls:
            keys[key.name] = (
                f"named it in {calls[key.name]:,} of its calls in the last {queries.DEFAULT_DAYS} days"
            )
        elif f"classes.{key.task_class}.pin" in places:
            keys[key.name] = f"defaults to {key.task_class}, which is pinned to it"
    return Dependents(own_names, places, keys)


def hand_over(actor: str, model: Model, successor: Model) -> None:
    """Points every name of a retiring model at its successor."""
    with changes.writing():
        for name in dependents(model).names:
            alias = Alias.objects.filter(name=name).first() or Alias(name=name)
            alias.model = successor
            changes.save(actor, alias)
        trial = decide(snapshot.build(), Request(str(successor), output_tokens=0, pin=True), time.time())
        if not trial.route:
            raise ValidationError({"successor": f"Its calls would be refused. {trial.sentence}"})
