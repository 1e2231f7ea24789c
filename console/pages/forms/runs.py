from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from benchmark.models import TaskSet
from benchmark.runs.estimate import Estimate, estimate
from benchmark.runs.order import MOST_USD
from benchmark.runs.ordering import classes_of, order_for, usual_task_set
from console.pages.forms.widgets import ModelSelect, ModelTicks, choices
from models_registry import names
from models_registry.models import Model
from models_registry.models.model import ENABLED, UNPRICED

PLANS = {
    "prove": "Spends the cap where it buys most saving against the baseline, and stops when it can.",
    "full": "Runs every chosen model on every task.",
}
CHOOSE_SOME = {
    "required": "Choose at least one.",
    "invalid_choice": "The list has changed. Choose from it again.",
}


def cap_field() -> forms.DecimalField:
    return forms.DecimalField(
        label="Cap, in US dollars",
        min_value=0,
        max_value=MOST_USD,
        initial=Decimal("1.00"),
        help_text="It is hard: each call's worst case is reserved first.",
    )


def priced_models() -> list[str]:
    return names.ids_of(Model.objects.filter(ENABLED).exclude(UNPRICED).order_by("provider__name", "key"))


class RunForm(forms.Form):
    plan = forms.ChoiceField(choices=PLANS, initial="prove", widget=forms.RadioSelect)
    task_set = forms.ChoiceField(label="Tasks", choices=TaskSet, widget=forms.RadioSelect)
    classes = forms.MultipleChoiceField(label="Task classes", widget=ModelTicks, error_messages=CHOOSE_SOME)
    models = forms.MultipleChoiceField(widget=ModelTicks, error_messages=CHOOSE_SOME)
    baseline = forms.ChoiceField(required=False, widget=ModelSelect, help_text="The model to beat.")
    judge = forms.ChoiceField(
        required=False, widget=ModelSelect, help_text="It grades the tasks with a rubric."
    )
    cap = cap_field()
    limit = forms.IntegerField(
        label="Tasks per class", required=False, min_value=1, help_text="Leave it blank to use them all."
    )

    def __init__(self, data: QueryDict | None, given: QueryDict) -> None:
        """`given` holds starting values, from a link or from before the tasks were switched."""
        super().__init__(data, initial={name: given[name] for name in self.base_fields if name in given})
        task_set = (data or given).get("task_set", "")
        task_set = self.initial["task_set"] = task_set if task_set in TaskSet.values else usual_task_set()
        models = priced_models()
        for name, offered in {"classes": classes_of(task_set), "models": models}.items():
            self._offer(name, choices(offered))
            self.initial[name] = [each for each in given.getlist(name) if each in offered] or offered
        self._offer("baseline", choices(models, "Each class's most requested"))
        self._offer("judge", choices(models, "The strongest chosen model"))

    def _offer(self, name: str, offered: Any) -> None:
        self.fields[name].choices = offered  # type: ignore[attr-defined]

    def estimate(self) -> Estimate:
        options = dict(self.cleaned_data)
        return estimate(order_for(options.pop("cap"), **options))
