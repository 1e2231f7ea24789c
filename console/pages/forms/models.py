from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Concat
from msgspec.structs import asdict

from console.actions.models import alias_target
from console.pages.forms.base import RowForm
from console.pages.forms.widgets import choices, model_choice
from models_registry import names, priors
from models_registry.facts import CAPABILITIES, PRICE_FIELDS
from models_registry.models import Alias, Model
from models_registry.models.model import ENABLED, UNPRICED
from models_registry.money import plain
from models_registry.prices import MAX_TOKENS, MAX_USD_PER_MTOK
from models_registry.traits import TRAITS

VIEWS = {"enabled": ENABLED, "disabled": ~ENABLED, "unpriced": UNPRICED}
SORTS = {
    "model": "key",
    "context": "context",
    "in": "usd_per_mtok_in",
    "out": "usd_per_mtok_out",
    "quality": "quality_tier",
    "latency": "latency_tier",
}


class ModelFilter(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    provider = forms.CharField(required=False)
    show = forms.ChoiceField(required=False, choices=choices(VIEWS))
    sort = forms.ChoiceField(
        required=False, choices=choices(sign + name for name in SORTS for sign in ("", "-"))
    )

    def rows(self) -> QuerySet[Model]:
        """A value that makes no sense is ignored."""
        self.is_valid()
        given = self.cleaned_data
        rows = Model.objects.filter(VIEWS.get(given.get("show", ""), Q()))
        if given.get("provider"):
            rows = rows.filter(provider__name=given["provider"])
        for word in given.get("q", "").split():
            rows = rows.alias(name=Concat("provider__name", Value("/"), "key")).filter(name__icontains=word)
        sort = given.get("sort") or "model"
        column = F(SORTS[sort.removeprefix("-")])
        order = column.desc(nulls_last=True) if sort.startswith("-") else column.asc(nulls_last=True)
        return rows.order_by(order, "key", "pk")


class PriceField(forms.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=MAX_USD_PER_MTOK, decimal_places=6, **options)

    def prepare_value(self, value: Any) -> Any:
        return plain(value) if isinstance(value, Decimal) else value


class PricesForm(forms.Form):
    usd_per_mtok_in = PriceField(label="Input", required=False)
    usd_per_mtok_out = PriceField(label="Output", required=False)
    usd_per_mtok_cached = PriceField(label="Cached input", required=False)
    usd_per_mtok_cache_write = PriceField(label="Cache write", required=False)


class LongContextForm(PricesForm):
    above_tokens = forms.IntegerField(
        label="Above (tokens)", min_value=1, max_value=MAX_TOKENS, required=False
    )
    field_order = ["above_tokens"]

    def clean(self) -> None:
        if any(value is not None for value in self.cleaned_data.values()):
            for name in ("above_tokens", "usd_per_mtok_in", "usd_per_mtok_out"):
                if name not in self.errors and self.cleaned_data[name] is None:
                    self.add_error(name, "Needed.")


LongContextFormSet = forms.formset_factory(LongContextForm, max_num=20, validate_max=True)


class ModelForm(RowForm, forms.ModelForm[Model], PricesForm):
    capabilities = forms.MultipleChoiceField(
        required=False, choices=choices(CAPABILITIES), widget=forms.CheckboxSelectMultiple
    )
    traits = forms.MultipleChoiceField(
        label="Calls are adapted to these, or kept away",
        required=False,
        choices=TRAITS,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Model
        fields = [
            "provider",
            "key",
            *PRICE_FIELDS,
            "context",
            "max_output",
            "capabilities",
            "traits",
            "retires_on",
            "family",
        ]
        labels = {"context": "Context (tokens)", "max_output": "Most output (tokens)"}
        help_texts = {
            "key": "The provider's own name for it.",
            "family": "Models of one family share evidence.",
        }
        widgets = {"retires_on": forms.DateInput({"type": "date"}, "%Y-%m-%d")}

    def __init__(self, data: Any, instance: Model | None) -> None:
        super().__init__(data, instance=instance)
        model: Model = self.instance
        if instance:
            del self.fields["provider"], self.fields["key"]
        for name, source, prior in (
            ("quality_tier", "price band", priors.quality_tier(model.usd_per_mtok_out)),
            ("latency_tier", "name", priors.latency_tier(model.key)),
        ):
            self.fields[name] = forms.TypedChoiceField(
                label=f"{name.replace('_', ' ').capitalize()} (1–5)",
                required=False,
                coerce=int,
                empty_value=None,
                choices=choices("12345", f"From the {source}" + (f" ({prior})" if instance else "")),
                initial=getattr(model, name) if name in model.overrides else None,
            )
        self.long_context = LongContextFormSet(
            data, initial=[asdict(tier) for tier in model.long_context_prices], prefix="long"
        )

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.long_context.is_valid()])

    def apply(self) -> list[str]:
        """Puts the rest of what was entered on the model, and names the fields that were edited."""
        for name in ("quality_tier", "latency_tier"):
            setattr(self.instance, name, self.cleaned_data[name])
        if not self.long_context.has_changed():
            return self.changed_data
        tiers = [row for row in self.long_context.cleaned_data if row.get("above_tokens")]
        self.instance.long_context = Model.long_context_json(tiers)
        return [*self.changed_data, "long_context"]


def enabled_ids() -> list[str]:
    return names.ids_of(Model.objects.filter(ENABLED).order_by("provider__name", "key"))


class AliasForm(RowForm, forms.ModelForm[Alias]):
    class Meta:
        model = Alias
        fields = ["name"]
        help_texts = {"name": "What callers send as the model. It comes before any model's own key."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        targets = list(dict.fromkeys(["auto", self.instance.target, *enabled_ids()]))
        self.fields["target"] = model_choice(targets, label="Leads to", initial=self.instance.target)

    def alias(self) -> Alias:
        alias: Alias = self.instance
        alias.model = alias_target(self.cleaned_data["target"])
        return alias


class SuccessorForm(forms.Form):
    def __init__(self, data: Any, model: Model) -> None:
        super().__init__(data)
        self.fields["successor"] = model_choice(
            [each for each in enabled_ids() if each != str(model)],
            "Choose an enabled model",
            label="Send its names to",
            initial=f"{model.provider}/{model.successor}",
        )
