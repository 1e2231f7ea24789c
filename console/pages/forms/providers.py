from typing import Any

from django import forms

from console.pages.forms.base import RowForm
from models_registry import validators
from models_registry.catalogue import store
from models_registry.models import Provider


class ProviderForm(RowForm, forms.ModelForm[Provider]):
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=10_000,
        validators=[validators.credential],
        help_text="Stored encrypted, and never shown again. For Bedrock, an API key or ACCESS_KEY_ID:SECRET.",
        # Only what was just typed is rendered, so that it survives a test. The stored key never is.
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    remove_api_key = forms.BooleanField(label="Remove the stored key", required=False)
    price_list = forms.ChoiceField(required=False, help_text="Whose prices in the catalogue apply here.")

    class Meta:
        model = Provider
        fields = [
            "name",
            "kind",
            "base_url",
            "region",
            "ambient_credentials",
            "price_list",
            "discount_percent",
            "timeout_seconds",
            "run_concurrency",
        ]
        help_texts = {
            "name": "Callers can name a model as name/key. It cannot be changed later.",
            "base_url": "Usually ends in /v1. Leave it blank for the kind's own service.",
            "region": "Such as eu, or eu-west-1 for Bedrock. Residency rules read this.",
            "discount_percent": "It comes off every list price here, in routing, budgets and savings.",
            "timeout_seconds": "The longest wait for a reply, or for the next part of a stream.",
            "run_concurrency": "How many benchmark calls it gets at a time. Live traffic is not limited.",
        }
        widgets = {"base_url": forms.TextInput({"placeholder": "http://127.0.0.1:8080/v1"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._server = self.instance.server
        self.fields["name"].disabled = self.instance.pk is not None
        choices = [("", "Work it out"), *((name, name) for name in sorted(store.current().price_lists))]
        self.fields["price_list"].choices = choices  # type: ignore[attr-defined]
        self._has_key = bool(self.instance.sealed_api_key or self.instance.api_key_env)
        if self._has_key:
            self.fields["api_key"].widget.attrs["placeholder"] = "•••••••• (leave blank to keep it)"
        else:
            del self.fields["remove_api_key"]

    def provider(self) -> Provider:
        """The provider as filled in, not yet saved."""
        provider: Provider = self.instance
        if self.cleaned_data["api_key"] or self.cleaned_data.get("remove_api_key"):
            provider.set_api_key(self.cleaned_data["api_key"])
            provider.api_key_env = ""
        elif self._has_key and provider.server != self._server:
            raise forms.ValidationError(
                {"api_key": "Enter it again: a stored key never goes to another server."}
            )
        return provider


class CatalogueForm(forms.Form):
    url = forms.CharField(label="From a URL", required=False, max_length=2000, initial=store.DEFAULT_URL)
    file = forms.FileField(
        label="Or from a file",
        required=False,
        help_text="LiteLLM's price file, plain or gzipped. If you choose one, the URL is not used.",
    )
