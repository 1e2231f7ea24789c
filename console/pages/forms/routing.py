"""These forms only read what was typed. `RoutingOptions` decides what is valid."""

from typing import Any, get_args

from django import forms

from console.pages.forms.base import Versioned
from console.pages.forms.models import enabled_ids
from console.pages.forms.widgets import ModelTicks, choices, model_choice, model_input
from models_registry.models import Score
from routing.models import RoutingSettings
from routing.options import ClassOptions, RoutingOptions
from routing.scoring.snapshot import Mode

GROUPS = ("weights", "classifier", "cache")
SHARE = {"min": 0, "max": 1, "step": "any", "placeholder": "0 to 1"}


class ClassForm(forms.Form):
    name = forms.CharField(label="Task class", required=False)
    bar = forms.FloatField(required=False, widget=forms.NumberInput(SHARE))
    max_latency_ms = forms.IntegerField(label="Slowest p95 (ms)", required=False)
    pin = forms.CharField(required=False, widget=model_input("None"))
    escalate_to = forms.CharField(required=False, widget=model_input("The reference"))
    description = forms.CharField(label="What the classifier is told that it is", required=False)

    def clean(self) -> None:
        name = self.cleaned_data.get("name")
        has_values = any(self[setting].data for setting in ClassOptions.model_fields)
        if has_values and not name:
            self.add_error("name", "Name the class, or clear its other fields to remove it.")
        elif name and not has_values and not self.initial:
            self.add_error("name", "Give it at least one setting. A class needs no entry to be used.")


class ClassFormSet(forms.BaseFormSet[ClassForm]):
    def clean(self) -> None:
        names = [name.lower() for form in self.forms if (name := form.cleaned_data.get("name"))]
        if len(set(names)) < len(names):
            raise forms.ValidationError("A task class is listed twice.")


class SettingsForm(Versioned, forms.Form):
    mode = forms.ChoiceField(choices=choices(get_args(Mode)), widget=forms.RadioSelect)
    default_bar = forms.FloatField(
        required=False,
        widget=forms.NumberInput(SHARE),
        help_text="The share of tasks that a model must pass. Blank: 95% of the reference model's.",
    )
    confidence = forms.FloatField(
        help_text="How sure it must be that the bar is met. 0 trusts the bare share."
    )
    max_evidence_age_days = forms.IntegerField(label="Scores count for (days)")
    min_suite_version = forms.CharField(label="Oldest suite version", required=False)
    use_published = forms.BooleanField(label="Use published figures where you have none", required=False)
    residency = forms.CharField(
        required=False, help_text="Regions, separated by commas. A model of unknown region fails any rule."
    )
    weights_cost = forms.FloatField(label="Cost")
    weights_latency = forms.FloatField(label="Latency")
    weights_quality = forms.FloatField(label="Quality")
    affinity_window_seconds = forms.IntegerField(
        label="Affinity window (seconds)", help_text="For this long, a conversation's last model gets +0.05."
    )
    escalation = forms.BooleanField(
        label="Escalate bad answers",
        required=False,
        help_text="If a moved call's answer is empty or malformed, or its caller rejects it, ask the target.",
    )
    classifier_model = forms.CharField(label="Model", required=False, widget=model_input("None"))
    classifier_timeout_ms = forms.IntegerField(label="Time-out (ms)")
    health_check_seconds = forms.IntegerField(
        label="Check every (seconds)", help_text="Checks of providers cost no tokens. 0 stops them."
    )
    cooldown_seconds = forms.IntegerField(
        label="Cooldown (seconds)", help_text="After a 429 that does not say how long to wait."
    )
    cache_enabled = forms.BooleanField(label="Cache replies for the whole workspace", required=False)
    cache_ttl_seconds = forms.IntegerField(label="Keep them for (seconds)")
    cache_max_mb = forms.IntegerField(label="Keep at most (MiB)")
    time_zone = forms.CharField(help_text="Of pages and date ranges, such as Europe/Paris.")
    retention_days = forms.IntegerField(
        label="Keep decisions for (days)",
        required=False,
        help_text="Blank: for ever. Their totals always stay.",
    )

    def __init__(self, data: Any, settings: RoutingSettings) -> None:
        self._options = options = settings.options
        grouped = {f"{group}_{name}": value for group in GROUPS for name, value in getattr(options, group)}
        super().__init__(
            data, initial=options.model_dump() | grouped | {"residency": ", ".join(options.residency)}
        )
        self.remember(settings)

        # A name that a setting already holds stays on offer, even while its model is disabled.
        self.model_ids, self.idle = enabled_ids(), settings.idle_places()
        models = list(dict.fromkeys([*self.model_ids, *(name for _, name in options.model_names())]))
        self.fields["reference_model"] = model_choice(
            models,
            "auto: the cheapest of the top quality tier",
            required=False,
            help_text="Savings are measured against it, unless the caller named a model that is a candidate.",
        )
        for name, label, help_text in (
            ("allow_models", "Allow list", "With none ticked, all are allowed."),
            ("exclude_models", "Exclusions", "Never used, even when named."),
        ):
            self.fields[name] = forms.MultipleChoiceField(
                label=label,
                required=False,
                choices=choices(models),
                widget=ModelTicks,
                help_text=help_text,
            )
        names = sorted({*options.classes, *Score.relevant().values_list("task_class", flat=True).distinct()})
        rows = [{"name": name} | options.classes.get(name, ClassOptions()).model_dump() for name in names]
        formset = forms.formset_factory(ClassForm, ClassFormSet)
        self.classes = formset(data, initial=rows, prefix="classes")

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.classes.is_valid()])

    def patch(self) -> dict[str, Any]:
        given = self.cleaned_data
        classes: dict[str, Any] = dict.fromkeys(self._options.classes)
        for row in self.classes.cleaned_data:
            values = {name: row.get(name) for name in ClassOptions.model_fields}
            if any(value not in (None, "") for value in values.values()):
                classes[row["name"].lower()] = values
        groups = {
            group: {name: given[f"{group}_{name}"] for name, _ in getattr(self._options, group)}
            for group in GROUPS
        }
        plain = {name: given[name] for name in RoutingOptions.model_fields if name in given}
        return plain | groups | {"classes": classes}
