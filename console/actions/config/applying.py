"""The database is the truth: applying a file changes only what the file names."""

import os

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.trends.models import Webhook
from console.accounts import changes
from console.accounts.models import Change
from console.actions import budgets, moves, policies, problems, trends
from console.actions.config import pruning
from console.actions.config.schema import (
    AliasEntry,
    BudgetEntry,
    ConfigFile,
    ModelEntry,
    PolicyEntry,
    ProviderEntry,
    WebhookEntry,
    read,
)
from console.actions.models import alias_target, save_model, settle
from console.actions.providers import save_provider
from console.actions.routing import change_settings
from models_registry import names
from models_registry.facts import Facts
from models_registry.models import Alias, Model, Provider
from models_registry.models.model import ENABLED, UNPRICED
from routing.models import Budget
from routing.policies.models import Policy
from routing.policies.rule import Rule
from routing.validation import merge


def apply(
    actor: str, raw: bytes, dry_run: bool = False, prune: bool = False
) -> tuple[list[Change], list[str]]:
    """What changed, and what is allowed but probably not meant."""
    notes: list[str] = []
    file = read(raw, notes) if raw.strip() or prune else ConfigFile()  # a failed export must not prune all
    with changes.writing():
        last_change = Change.objects.values_list("id", flat=True).first() or 0
        if prune:
            with problems.at("routing"):
                file = pruning.with_defaults(file)
        for index, provider in enumerate(file.providers):
            with problems.at(f"{problems.place('providers', index)} ({provider.name})"):
                apply_provider(actor, provider)
        providers = Provider.objects.prefetch_related("models").in_bulk(field_name="name")
        rows = {(name, row.key): row for name, each in providers.items() for row in each.models.all()}
        new_rows = []
        for index, model in enumerate(file.models):
            with problems.at(f"{problems.place('models', index)} ({model.key})"):
                if model.provider not in providers:
                    raise ValidationError({"provider": f"No provider is named “{model.provider}”."})
                row = rows.get((model.provider, model.key))
                if row is None:
                    new_rows.append(row := Model(provider=providers[model.provider], key=model.key))
                apply_model(actor, row, model)
        changes.add_models(actor, new_rows)
        for index, alias in enumerate(file.aliases):
            with problems.at(f"{problems.place('aliases', index)} ({alias.name})"):
                apply_alias(actor, alias)
        with moves.accounted_for(actor, from_file=True):
            for index, policy in enumerate(file.policies):
                with problems.at(f"{problems.place('policies', index)} ({policy.name})"):
                    apply_policy(actor, policy)
            policies.put_in_order(actor, [policy.name for policy in file.policies])
        for index, budget in enumerate(file.budgets):
            with problems.at(problems.place("budgets", index)):
                apply_budget(actor, budget)
        if file.webhook:
            with problems.at("webhook"):
                apply_webhook(actor, file.webhook)
        with problems.at("routing"):
            change_settings(actor, file.routing)
        if prune:
            pruning.remove_the_rest(actor, file)
        result = list(Change.objects.filter(id__gt=last_change).reverse()), notes + warnings()
        transaction.set_rollback(dry_run)
    return result


def apply_provider(actor: str, entry: ProviderEntry) -> None:
    provider = Provider.objects.filter(name=entry.name).first() or Provider()
    server, secret = provider.server, os.environ.get(entry.api_key_env, "").strip()
    # A copy is stored, so that a server started without the variable still has the key.
    if secret or ("api_key_env" in entry.model_fields_set and provider.api_key_env and not entry.api_key_env):
        provider.set_api_key(secret)
    for name in entry.model_fields_set:
        setattr(provider, name, getattr(entry, name))
    save_provider(actor, provider)
    if provider.server != server and provider.sealed_api_key and not secret:
        advice = "Give `api_key_env` a variable that is set, or change the address in the console."
        raise ValidationError({"base_url": f"A stored key never goes to another server. {advice}"})


def apply_model(actor: str, model: Model, entry: ModelEntry) -> None:
    before = model.state()
    values, following = entry.columns(), entry.following.columns()
    follows = {name for name, value in values.items() if name in following and following[name] == value}
    # Until discovery has run here, it is the file that knows what was discovered.
    unseen = {
        name: values[name] for name in follows & {*Facts.__struct_fields__} if name not in model.discovered
    }
    model.discovered |= msgspec.json.decode(msgspec.json.encode(unseen))
    if "usd_per_mtok_in" in unseen and model.listed is None:
        model.listed = True
    for name in values.keys() - follows:
        setattr(model, name, values[name])
    model.overrides = sorted({*model.overrides, *values} - follows)
    if "enabled" in entry.model_fields_set:
        model.switch(entry.enabled)
    if model.pk is None:  # it is stored with the other new ones
        settle(model, ())
        model.full_clean(exclude=["provider"])
    elif model.state() != before:
        save_model(actor, model, ())


def apply_alias(actor: str, entry: AliasEntry) -> None:
    alias = Alias.objects.filter(name=entry.name).first() or Alias(name=entry.name)
    alias.model = alias_target(entry.model)
    changes.save(actor, alias)


def apply_policy(actor: str, entry: PolicyEntry) -> None:
    """`when` is taken whole, because a condition that lingered would narrow a fence."""
    policy = Policy.objects.filter(name=entry.name).first() or Policy(name=entry.name, document={})
    given = entry.model_extra or {}
    kept = {name: value for name, value in policy.document.items() if name != "when" or "when" not in given}
    if "enabled" in entry.model_fields_set:
        policy.enabled = entry.enabled
    rule = {
        name: value
        for name, value in merge(kept, given).items()
        if value is not None or name not in Rule.model_fields
    }
    changes.save(actor, policies.draft(policy, rule))


def apply_budget(actor: str, entry: BudgetEntry) -> None:
    budget = Budget.objects.filter(key=entry.key).first() or Budget()
    for name in entry.model_fields_set:
        setattr(budget, name, getattr(entry, name))
    if not budget.is_empty:
        changes.save(actor, budget)
    elif budget.pk:
        changes.delete(actor, Budget.objects.get(pk=budget.pk))


def apply_webhook(actor: str, entry: WebhookEntry) -> None:
    if entry.url:
        trends.save_webhook(actor, entry.url, os.environ.get(entry.secret_env, "").strip(), entry.secret_env)
    else:
        trends.remove_webhook(actor)


def warnings() -> list[str]:
    keyless = [
        f"{provider.api_key_env} is not set, so {provider} has no key unless the server is started with it."
        for provider in Provider.objects.exclude(api_key_env="")
        if not provider.endpoint().api_key
    ]
    unpriced = names.ids_of(Model.objects.filter(ENABLED, UNPRICED))
    doubtful = policies.warnings(list(Policy.objects.all())) if Policy.objects.exists() else {}
    unsigned = [
        "The webhook has no secret, so nothing is sent to it. Set `secret_env`, or enter one in the console."
        for webhook in Webhook.objects.all()
        if not webhook.secret
    ]
    return [
        *keyless,
        *unsigned,
        *(f"{model} is enabled, but gets no calls until it has a price." for model in unpriced),
        *(f"Policy {name}: {warning}" for name, warning in doubtful.items()),
        *budgets.warnings(),
    ]
