from decimal import Decimal
from typing import Any

import tomli_w

from benchmark.trends.models import Webhook
from console.actions.config.schema import (
    BudgetEntry,
    LongContextEntry,
    ModelFields,
    ProviderEntry,
    WebhookEntry,
)
from models_registry.models import Alias, Model, Provider
from models_registry.money import plain
from routing.models import Budget, RoutingSettings
from routing.policies.models import Policy
from routing.validation import Strict


def export() -> str:
    """All but the secrets. Models come in the order of enabling, which settles who owns a shared key."""
    models = Model.objects.select_related("provider").order_by("enabled_at", "pk")
    webhook = Webhook.objects.first()
    document = {
        "providers": [entry_of(provider, ProviderEntry) for provider in Provider.objects.all()],
        "models": [model_entry(model) for model in sorted(models, key=lambda model: not model.enabled)],
        "aliases": [{"name": alias.name, "model": alias.target} for alias in Alias.objects.all()],
        "policies": [policy_entry(policy) for policy in Policy.objects.all()],
        "budgets": [entry_of(budget, BudgetEntry) for budget in Budget.objects.all()],
        "webhook": webhook and entry_of(webhook, WebhookEntry),
        "routing": RoutingSettings.load().options.model_dump(exclude_none=True),
    }
    keyed = Provider.objects.filter(api_key_env="").exclude(sealed_api_key="")
    notes = [
        f"# The API key of {provider} is left out. Give it an api_key_env to set it from a file.\n"
        for provider in keyed
    ]
    if webhook and not webhook.secret_env:
        notes.append("# The webhook's secret is left out. Give it a secret_env to set it from a file.\n")
    return "".join(notes) + tomli_w.dumps({table: content for table, content in document.items() if content})


def policy_entry(policy: Policy) -> dict[str, Any]:
    """It always has its `when`, so that applying it leaves no other condition behind."""
    return {"name": policy.name, "enabled": policy.enabled, "when": {}} | policy.rule.model_dump(
        exclude_defaults=True
    )


def model_entry(model: Model) -> dict[str, Any]:
    values = entry_of(model, ModelFields)
    values["long_context"] = [entry_of(tier, LongContextEntry) for tier in model.long_context_prices]
    if not model.long_context and "long_context" not in model.overrides:
        del values["long_context"]
    cleared = {name: "" for name in model.overrides if name not in values}
    following = {name: value for name, value in values.items() if name not in model.overrides}
    names = {"provider": model.provider.name, "key": model.key, "enabled": model.enabled}
    return names | values | cleared | ({"following": following} if following else {})


def entry_of(row: object, schema: type[Strict]) -> dict[str, Any]:
    values = {name: getattr(row, name) for name in schema.model_fields}
    return {
        name: plain(value) if isinstance(value, Decimal) else value
        for name, value in values.items()
        if value not in (None, "")
    }
