from typing import Any

from django import forms

from benchmark.trends.models import Webhook
from console.actions.trends import SHORTEST_SECRET
from console.pages.forms.base import Versioned
from routing.models import RoutingSettings
from routing.options import RemeasureOptions


class RemeasureForm(Versioned, forms.Form):
    monthly_usd = forms.FloatField(
        label="Dollars a month",
        required=False,
        help_text="Runs that start by themselves never spend more. Leave it blank to have none.",
    )
    every_days = forms.IntegerField(label="Every (days)", help_text="0 for no schedule.")
    days_before_stale = forms.IntegerField(
        label="Days before a score goes stale", help_text="0 to let it lapse."
    )
    tasks = forms.IntegerField(
        label="Least tasks for each model and class",
        help_text="150 show a drop from 85% to 70% nine times in ten. A score on more gets as many.",
    )
    on_new_model = forms.BooleanField(label="When a model is enabled", required=False)
    on_price_change = forms.BooleanField(label="When a price change could alter a choice", required=False)
    on_new_version = forms.BooleanField(
        label="When a provider names a new version of a model", required=False
    )

    def __init__(self, data: Any, settings: RoutingSettings) -> None:
        super().__init__(data, initial=settings.options.remeasure.model_dump())
        self.remember(settings)

    def patch(self) -> dict[str, Any]:
        return {"remeasure": {name: self.cleaned_data[name] for name in RemeasureOptions.model_fields}}


class WebhookForm(forms.Form):
    url = forms.CharField(label="URL", max_length=2000, help_text="Each new flag is posted to it as JSON.")
    secret = forms.CharField(
        max_length=1000,
        help_text=f"It signs each post. At least {SHORTEST_SECRET} characters, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )

    def __init__(self, data: Any, webhook: Webhook | None) -> None:
        super().__init__(data, initial={"url": webhook and webhook.url})
        if webhook and webhook.secret:
            self.fields["secret"].required = False
            self.fields["secret"].widget.attrs["placeholder"] = "•••••••• (leave blank to keep it)"
