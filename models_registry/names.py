"""What the names that callers and admins type stand for."""

from collections.abc import Iterable

from django.db.models import F, QuerySet

from models_registry.models import Alias, Model
from models_registry.models.model import ENABLED


def routable(enabled: Iterable[Model]) -> dict[str, str]:
    """Every name that a caller may send, to a model's ID or `auto`. `enabled` is in order of enabling."""
    names: dict[str, str] = {}
    for model in enabled:
        names.setdefault(model.key, str(model))
        names.setdefault(str(model), str(model))
    for alias in Alias.objects.select_related("model__provider"):
        if alias.model is None or alias.model.enabled:
            names[alias.name] = alias.target
        else:
            names.pop(alias.name, None)
    return names


def enabled_models() -> list[Model]:
    rows = Model.objects.filter(ENABLED).prefetch_related("provider").defer("discovered")
    return list(rows.order_by("enabled_at", "pk"))


def ids_of(rows: QuerySet[Model]) -> list[str]:
    return [f"{provider}/{key}" for provider, key in rows.values_list("provider__name", "key")]


def find(name: str) -> Model | None:
    """The row that a name stands for, whether or not it is enabled."""
    return Model.objects.filter(aliases__name=name).first() or row_named(name)


def is_known(name: str) -> bool:
    return Alias.objects.filter(name=name).exists() or row_named(name) is not None


def row_named(name: str) -> Model | None:
    """The row that a name stands for, leaving aliases out."""
    by_key = Model.objects.filter(key=name).order_by(F("enabled_at").asc(nulls_last=True), "pk")
    return by_id(name) or by_key.first()


def by_id(model_id: str) -> Model | None:
    provider, _, key = model_id.partition("/")
    return Model.objects.select_related("provider").filter(provider__name=provider, key=key).first()
