from typing import Any

from django import forms

from console.pages.forms.base import Versioned
from console.pages.forms.routing import SHARE
from console.pages.forms.widgets import choices
from models_registry.models import Provider
from routing.models import RoutingSettings
from routing.options import MechanismOptions, SemanticCacheOptions

FLOORS = {
    "adjustments": "A penalty applies once samples ÷ (samples + 20) reaches this: 47 samples for 0.7.",
    "cache_markers": "A prefix is marked once repeats ÷ (repeats + 1) reaches this: 3 repeats for 0.7.",
    "semantic_cache": "A hit needs a similarity of 0.9 plus a tenth of this: 0.97 for 0.7.",
}


class PromotionForm(Versioned, forms.Form):
    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.remember(RoutingSettings.load())


class MechanismForm(PromotionForm):
    """It does not offer `auto`: that is confirmed beside what observing has shown."""

    def __init__(self, data: Any, name: str, options: MechanismOptions) -> None:
        super().__init__(data, initial=options.model_dump())
        self.fields["mode"] = forms.ChoiceField(
            choices=choices(dict.fromkeys(["off", "observe", options.mode])),
            widget=forms.RadioSelect,
            help_text="Observing records what it would do, and changes nothing. Promote it from there.",
        )
        self.fields["min_confidence"] = forms.FloatField(
            label="Confidence floor",
            widget=forms.NumberInput(SHARE),
            help_text=FLOORS[name],
        )
        if isinstance(options, SemanticCacheOptions):
            providers = choices(Provider.objects.values_list("name", flat=True), "None")
            self.fields["provider"] = forms.ChoiceField(
                choices=providers,
                required=False,
                help_text="It is sent each short prompt that misses the cache.",
            )
            self.fields["model"] = forms.CharField(label="Its embedding model's key", required=False)
            self.fields["usd_per_mtok"] = forms.FloatField(label="Dollars per million tokens", required=False)

    def patch(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "version"}
