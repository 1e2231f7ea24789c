from django.core.exceptions import ValidationError
from django.utils import timezone

from console.accounts import changes
from console.actions.models import refuse_if_aliased
from models_registry import discovery, health
from models_registry.adapters.base import ProviderError
from models_registry.catalogue import store
from models_registry.catalogue.litellm import CatalogueError
from models_registry.models import Provider
from models_registry.words import counted, some


def save_provider(actor: str, provider: Provider, version: str | None = None) -> None:
    if provider.price_list and provider.price_list not in store.current().price_lists:
        raise ValidationError(
            {"price_list": f"The catalogue has no price list named “{provider.price_list}”."}
        )
    before = changes.stored_state(provider)
    moved = any(before.get(name) != getattr(provider, name) for name in ("base_url", "api_key_set_at"))
    with changes.writing():
        changes.save(actor, provider, version)
        if moved:
            provider.checks.all().delete()


def remove_provider(actor: str, provider: Provider) -> None:
    with changes.writing():
        refuse_if_aliased(provider.models.all())
        rows = {model.key: model.state() for model in provider.models.all()}
        changes.record(actor, "removed", f"the models of {provider}", rows, {})
        changes.delete(actor, provider)


def try_provider(provider: Provider, keep: bool = False) -> str:
    """Tests a connection without spending tokens. The test of a saved one can be kept as a health check."""
    [(check, models)] = health.run([provider], doubt_keys=[True])
    if keep:
        health.keep(provider, check)
    if check.error:
        raise ValidationError(check.error)
    if models is None:
        return "Connected. The provider did not list its models, so you may have to add them by hand."
    return f"Connected. The provider lists {counted(models, 'model')}."


def discover(actor: str, provider: Provider) -> discovery.Summary:
    try:
        listing = discovery.list_models(provider.endpoint())
    except ProviderError as error:
        raise ValidationError(f"The provider {provider} {error}. Nothing was changed.") from None
    if not listing:
        raise ValidationError(f"The provider {provider} listed no models. Nothing was changed.")
    catalogue = store.current()
    with changes.writing():
        summary = discovery.sync(provider, listing, catalogue)
        before: changes.State = {f"{key}: enabled": True for key in summary.disabled}
        after: changes.State = dict.fromkeys(before, False) | dict.fromkeys(summary.added, "added")
        for key, (old, new) in summary.updated.items():
            before |= {f"{key}: {name}": value for name, value in old.items()}
            after |= {f"{key}: {name}": value for name, value in new.items()}
        changes.record(actor, "discovered", f"models of {provider}", before, after)
    return summary


def refresh_catalogue(actor: str, source: str, content: bytes | None = None) -> str:
    """From a file's name and content, or from a URL."""
    try:
        raw = store.download(source) if content is None else content
        catalogue, skipped = store.read(raw, source.partition("?")[0], timezone.now().date())
    except CatalogueError as error:
        raise ValidationError(
            f"The catalogue was not loaded: {error}. The last good one stays in use."
        ) from None
    with changes.writing():
        before = store.current().state()
        store.keep(catalogue)
        changes.record(actor, "refreshed", "the catalogue", before, store.current().state())
    note = f" Skipped {len(skipped):,} malformed: {some(skipped)}." if skipped else ""
    return f"Loaded {counted(catalogue.size, 'chat model')}.{note} Discover again to apply their prices."
