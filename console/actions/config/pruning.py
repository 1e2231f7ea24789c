"""Takes a file as the whole configuration, so that going back to an older one undoes what came since."""

from typing import Any

from console.accounts import changes
from console.actions.config.schema import BudgetEntry, ConfigFile, PolicyEntry, WebhookEntry
from console.actions.models import switch_models
from models_registry.models import Alias, Model
from models_registry.models.model import ENABLED
from routing.models import Budget, RoutingSettings
from routing.options import RoutingOptions
from routing.policies.models import Policy
from routing.policies.rule import Rule


def with_defaults(file: ConfigFile) -> ConfigFile:
    """The file with every setting, rule and limit that it leaves out stated as unset."""
    routing = RoutingOptions().patched(file.routing).model_dump()
    routing["classes"] = dict.fromkeys(RoutingSettings.load().options.classes) | routing["classes"]
    unset: dict[str, Any] = dict.fromkeys(Rule.model_fields)
    stated = {
        "routing": routing,
        "policies": [PolicyEntry(**unset | entry.model_dump()) for entry in file.policies],
        "budgets": [BudgetEntry(**entry.model_dump()) for entry in file.budgets],
        "webhook": file.webhook or WebhookEntry(url=""),
    }
    return file.model_copy(update=stated)


def remove_the_rest(actor: str, file: ConfigFile) -> None:
    """Providers and models hold keys and discovered facts that no file restores, so they are not removed."""
    unnamed: list[Policy | Alias | Budget] = [
        *Policy.objects.exclude(name__in=[entry.name for entry in file.policies]),
        *Alias.objects.exclude(name__in=[entry.name for entry in file.aliases]),
        *Budget.objects.exclude(key__in=[entry.key for entry in file.budgets]),
    ]
    for row in unnamed:
        changes.delete(actor, row)
    named = {(entry.provider, entry.key) for entry in file.models}
    enabled = Model.objects.filter(ENABLED).values_list("pk", "provider__name", "key")
    others = [pk for pk, provider, key in enabled if (provider, key) not in named]
    switch_models(actor, Model.objects.filter(pk__in=others), on=False)
